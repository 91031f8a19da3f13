# snakemake --profile profiles/slurm [TARGET]. Threads, memory and the fit's time limit come from the rules.
executor: slurm
jobs: 100
latency-wait: 60 # for shared file systems
default-resources:
  runtime: 10 # minutes
set-threads:
  benchmark_run: 2
set-resources:
  benchmark_run:
    runtime: 60

# One Slurm job takes a split from its draw to its scores, and one writes a study's tables and figures.
groups:
  - split=repeat
  - fit=repeat
  - weigh=repeat
  - score=repeat
  - aggregate=summary
  - table=summary
  - verdict=summary
  - figures=summary
