__use_yte__: true
__definitions__:
  - import sys
  - from priorshift.study.planning.resources import local_resources

logger: priorshift # a quiet terminal
resources: ?local_resources(sys.argv) # Snakemake heeds the jobs' mem_mb only if it knows a total
keep-going: true # a failed download leaves the other data sets running
rerun-incomplete: true
scheduler: greedy # the default solver takes longer than many of these jobs
# Each rule has a digest of its code among its params. Snakemake's own trigger would rerun it for a comment.
rerun-triggers: [mtime, params, input, software-env]
