# The kinds of study: how a repeat is split, the columns of runs.csv, and the files that people read.
# A kind with splits also has a column for every metric.
# With `ceiling` the true weights are scored as one more method. A kind without splits has a rule <kind>_run,
# and `runs` names its jobs, each with its data set if it has one.
paper:
  splits: [skewed, balanced]
  columns: [dataset, repeat, scenario, method, sweep, n_p, n_q, n_s, accuracy, cross_entropy, converged, residual, C,
            gamma, duality_gap, model, shift]
  outputs: [runs.csv, classes.csv, verdict.md, accuracy.md, accuracy.csv, accuracy.tex, sample_size.png,
            sample_size.pdf, class_mixes.png, class_mixes.pdf, weights.png, weights.pdf]
comparison:
  splits: [skewed, balanced]
  ceiling: true
  columns: [dataset, repeat, model, scenario, strength, seconds, method, accuracy, balanced_accuracy, cross_entropy,
            calibration_error, prior_error, shift]
  outputs: [runs.csv, comparison.md, comparison.png, comparison.pdf]
survey:
  splits: [skewed, balanced]
  columns: [dataset, repeat, scenario, model, method, n_p, n_q, n_s, accuracy, cross_entropy, prior_error, converged,
            sweep, shift]
  outputs: [runs.csv, survey.md, survey.tex, survey.png, survey.pdf, datasets.md]
field:
  splits: [fold0, fold1, fold2]
  ceiling: true
  columns: [dataset, repeat, scenario, model, method, group, n_p, n_q, accuracy, cross_entropy, prior_error, covered,
            width, warning, converged]
  outputs: [runs.csv, classes.csv, field.md, field.tex, field.png, field.pdf, labels.csv, labels.md, labels.tex,
            labels.png, labels.pdf]
leaderboard:
  splits: [bags]
  columns: &targets [dataset, model, repeat, shift, target, calibration, method, n_p, strength, converged]
  outputs: [runs.csv, leaderboard.md, leaderboard.tex, leaderboard.csv, leaderboard.png, leaderboard.pdf]
quantification: # a leaderboard that is summarised beside published errors
  splits: [bags]
  columns: *targets
  outputs: [runs.csv, mae.csv, quantification.md, quantification.tex, quantification.png, quantification.pdf]
diagnostics:
  columns: [dataset, repeat, kind, shift_test, warning, present, covered, width, withheld, source, drift_test, size,
            method, accuracy, cross_entropy, share_gap]
  outputs: [runs.csv, diagnostics.md, diagnostics.tex, diagnostics.png, diagnostics.pdf]
theory:
  runs: {smooth_1, smooth_2, rough_1, rough_2, small_values_1, "true", absent, floor, truncation}
  outputs: [runs.csv, rates.csv, rates.png, rates.pdf]
benchmark:
  runs: {exact_satimage: satimage_uci, search_satimage: satimage_uci, exact_letter: letter, search_letter: letter,
         landmarks: letter, recipe_small: letter, recipe_letter: letter, recipe_growth: letter, recipe_adult: adult,
         exact_aloi: aloi355, dionis_shape: aloi355, cpm: aloi355}
  outputs: [benchmark.md, benchmark.png, benchmark.pdf]
