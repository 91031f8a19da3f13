# snakemake --profile profiles/slurm [TARGET]. Threads, memory and the fit's time limit come from the rules.
executor: slurm
jobs: 100
latency-wait: 60 # for shared file systems
precommand: export PYTHONSAFEPATH=1 # a user's random.py must not hide Python's
default-resources:
  runtime: 10 # minutes
set-threads:
  benchmark_run: 2
set-resources:
  benchmark_run:
    runtime: 60

# A group is one Slurm job. Any model but the paper's is a job of its own, between the first two groups.
groups:
  - split=training
  - fit=training
  - draw=scoring
  - weigh=scoring
  - score=scoring
  - aggregate=summary
  - table=summary
  - verdict=summary
  - figures=summary
