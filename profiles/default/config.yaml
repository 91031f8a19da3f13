__use_yte__: true
__definitions__:
  - import sys
  - from priorshift.study.planning.resources import local_resources

logger: priorshift # a quiet terminal
resources: ?local_resources(sys.argv) # Snakemake heeds the jobs' mem_mb only if it knows a total
keep-going: true # a failed download leaves the other data sets running
rerun-incomplete: true
scheduler: greedy # the default solver takes longer than many of these jobs
# Snakemake's usual rate, over a longer span: each job leaves a timer that wakes the scheduler once a span.
max-jobs-per-timespan: 3000/30s
