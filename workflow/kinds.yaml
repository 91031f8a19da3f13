# The kinds of study. A design without an entry here is a kind too, with a leaderboard's tables and figures.
#
# design          its file in study/designs/
# pages, figures  what people read, each with its function in study/summaries/ and its caption.
#                 The first page is printed when the run ends
# settings        of the design, which a config cannot change
# always_run      models or estimators that a study cannot leave out. They come first
# rivals          methods that join where labels are known
# if_at_hand      data sets that join its own where `local_data` has them
# csv_only        methods for runs.csv alone, where the study names no estimators
# parameters      of built-in models
# oracles         answers that see the labels: the `true` shares, and the `best` bias
# hidden          oracles that only one page shows
# with_intervals  work out each method's intervals and tests, whatever the metrics
# held_out        make out-of-fold posteriors whatever the methods, so that a new one refits nothing
# all_classes     classes.csv has every method, and not only the first
# cases           of a kind without a design: the jobs of its rule <kind>_run, each with its data set
paper:
  design: poster
  always_run: {estimators: [ccp]}
  csv_only: [em]
  oracles: ["true"]
  hidden: ["true"]
  pages:
    accuracy:
      - paper:accuracy_page
      - Test accuracy without correction (Baseline) and with it (CCP), as mean and standard deviation over repeats, and
        the paired gain with its 95% interval. Rows marked "reported, on other splits" are the poster's.
    verdict:
      - verdict:verdict_page
      - CCP's gain over Baseline and the effect of the sample sizes, with 95% intervals. On the poster's data sets, its
        figures stand beside ours.
    ceiling:
      - paper:ceiling_page
      - Each method beside the correction by the true class shares, in accuracy and in the cross-entropy that Theorem 2
        bounds.
    differences: &differences
      - tables:differences_page
      - Each model and method against the one that `against` names, paired, with 95% intervals.
  figures:
    sample_size:
      - figures:sweeps_figure
      - The first metric against the number of source, unlabelled and auxiliary rows. Bands are 95% intervals of the
        mean over repeats, and a thin line is one repeat. The methods share their splits, so their difference is more
        certain than the bands suggest.
    class_mixes:
      - paper:class_mixes_figure
      - The class shares of the source, test, unlabelled and auxiliary rows in each scenario, for the first repeat and
        its first target.
    weights:
      - paper:weights_figure
      - CCP's estimated weights against the true ratio of target share to source share, with a point for each class,
        target and repeat. The long-tailed weights are exact by Eq. 3, and are not shown. The axes are linear below 0.1,
        because absent classes have weight 0.
comparison:
  design: poster
  settings: {redraw_stream: shift} # a target that runs out of a class is drawn again, from this random stream
  always_run: {models: [klr], estimators: [ccp]}
  oracles: ["true"]
  pages:
    comparison:
      - tables:means_page
      - &comparison Rival models and estimators on the paper's splits. Shift 0 is none, and 1 is the protocol's.
    differences: *differences
  figures:
    comparison: ["figures:differences_figure", *comparison]
survey:
  design: poster
  settings: {redraw_stream: split}
  always_run: {estimators: [ccp]}
  pages:
    survey:
      - ratios:survey_page
      - &survey The poster's scenarios on many data sets. Each figure is a ratio of error rates, so below 1 is better.
    datasets: ["tables:means_page", Each data set's own figures.]
    differences: *differences
  figures:
    survey: ["ratios:survey_figure", *survey]
long_tail:
  design: poster
  always_run: {estimators: [ccp]}
  pages:
    long_tail:
      - tables:rivals_page
      - &long_tail Ways to train and to correct a model on a long-tailed source, for a balanced test set. Many-shot classes
        have over 100 source rows, and few-shot ones under 20. A method that changes nothing for a model is left out.
    differences: *differences
  figures:
    long_tail: ["figures:rivals_figure", *long_tail]
pretrained:
  design: bags
  if_at_hand: [cifar10, mnist, 20news, imdb]
  held_out: true
  pages:
    pretrained:
      - tables:rivals_page
      - &pretrained Corrections of a model whose training mix is unknown, for a balanced target. Batch calibration and OTTER
        see the target's unlabelled rows. The others see only the labelled auxiliary rows.
    differences: *differences
  figures:
    pretrained: ["figures:rivals_figure", *pretrained]
field:
  design: groups
  rivals: [auto, counting, ppi, recalibration, pooled_recalibration]
  oracles: ["true", best]
  with_intervals: true
  all_classes: true
  pages:
    field:
      - field:field_page
      - &field Real groups as targets, with nothing resampled. What correcting did, and the true and estimated shares.
    labels:
      - field:labels_page
      - &labels Real groups with a few known labels each. The gain in accuracy, and the estimates of shares and of
        accuracy, beside counting, PPI++ and recalibration.
    differences: *differences
  figures:
    field: ["field:field_figure", *field]
    labels: ["field:labels_figure", *labels]
leaderboard:
  design: bags
  held_out: true
  pages:
    leaderboard:
      - leaderboard:leaderboard_page
      - Every method on the same targets and posteriors. Means over repeats, ranks, and tests against one.
    differences: *differences
  figures:
    leaderboard:
      - figures:sweeps_figure
      - The first metric against the strength of the shift, and over all shifts against each swept setting and
        parameter. Bands, where there is room for them, are 95% intervals over repeats.
    ranks:
      - leaderboard:ranks_figure
      - Average ranks over repeats. A bar is one critical difference long, so bars that do not overlap differ at 5%.
quantification:
  design: bags
  held_out: true
  parameters: {linear: {for_shares: true}}
  pages:
    quantification:
      - ratios:quantification_page
      - &shares The error of the estimated class shares under a published protocol. The published figures are from
        another split of the same data.
    mae: ["ratios:mae_page", "The means behind that table, and those of any other metric."]
    differences: *differences
  figures:
    quantification: ["ratios:quantification_figure", *shares]
diagnostics:
  design: population
  oracles: ["true"]
  with_intervals: true
  pages:
    diagnostics:
      - diagnostics:diagnostics_page
      - &diagnostics How often 95% intervals cover the true shares and tests fire, and what a correction does to small
        batches and faulty models.
    differences: *differences
  figures:
    diagnostics: ["diagnostics:diagnostics_figure", *diagnostics]
theory:
  cases: {smooth_1, smooth_2, rough_1, rough_2, small_values_1, "true", absent, floor, truncation}
  pages:
    rates:
      - theory:rates_page
      - &rates Excess cross-entropy risk against each sample size, with the measured slopes beside Theorem 2's. The
        theorem bounds a worst case, so a steeper slope agrees with it.
  figures:
    rates: ["theory:rates_figure", *rates]
benchmark:
  cases: {exact_satimage: satimage_uci, search_satimage: satimage_uci, exact_letter: letter, search_letter: letter,
          landmarks: letter, landmarks_overlapping: satimage_uci, recipe_small: letter, recipe_letter: letter,
          recipe_growth: letter, recipe_flights: flights, recipe_adult: adult, recipe_chess: chess,
          recipe_connect4: connect4, recipe_dry_bean: dry_bean, recipe_shoppers: shoppers,
          exact_aloi: aloi355, dionis_shape: aloi355, cpm: aloi355}
  pages:
    benchmark:
      - benchmark:benchmark_page
      - &benchmark Seconds to come within 0.001 of the best objective, beside scikit-learn on a Cholesky factor of the
        kernel, timings at large sizes, and the recipe beside boosting. The floor is the kernel's cost, and one
        product with it for each iteration.
  figures:
    benchmark: ["benchmark:benchmark_figure", *benchmark]
