keep-going: true # a failed download leaves the other data sets running
rerun-incomplete: true
scheduler: greedy # the default solver takes longer than many of these jobs
