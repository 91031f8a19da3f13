# ./run --configfile workflow/overlays/severe_shift.yaml
study: severe_shift # a new name, so the results go to results/severe_shift/
studies:
  severe_shift:
    datasets: [satimage_uci, letter]
    repeats: 3
    sweeps: []
protocol:
  source_profile: exponential
  imbalance_ratio: 100
  concentration: 0.3
  class_fraction: 0.35
