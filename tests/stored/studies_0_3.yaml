# A small study of each kind. studies_0_3.csv has the mean scores that release 0.3 gave them.
# It leaves out KDEy's least bandwidth, which magnifies rounding, and where `auto` has since been improved.
protocol: {targets: 2, fractions: [0.5, 1], strengths: [0, 1, 2], concentration: 0.5}
model: {Cs: [10], gamma_factors: [0.5]}
data:
  made: {generated: {rows: 600, classes: 4, numbers: 2}}
studies:
  poster: {datasets: [made], repeats: 1, sweeps: [n_p, n_q, n_s, shift]}
  survey: {kind: survey, datasets: [made], repeats: 1, models: [klr]}
  field: {kind: field, datasets: [hpc_data], repeats: 1, models: [klr], source_rows: 200, known: [0, 5], draws: 1}
  leaderboard: {kind: leaderboard, datasets: [made], repeats: 1, models: [klr], bags: 2, bag_size: 100,
                metrics: [mae]}
  quantification: {kind: quantification, datasets: [made], repeats: 1, models: [linear], bags: 5}
comparison: {datasets: [made], repeats: 1, models: [klr, linear], strengths: [0.5]}
diagnostics: {datasets: [made], repeats: 2, novel_repeats: 1}
