$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
$defs:
  name: &name
    type: string
    pattern: "^[A-Za-z0-9][A-Za-z0-9_-]*$"
    description: A name becomes a folder, so use letters, digits, _ and -. A data set's `title` may be any text.
  count: &count {type: integer, minimum: 1, description: Give a whole number of 1 or more.}
  positive: &positive {type: number, exclusiveMinimum: 0, description: Give a number above 0.}
  fraction: &fraction {type: number, exclusiveMinimum: 0, maximum: 1, description: Give a number above 0 and at most 1.}
  share: &share {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1, description: Give a share between 0 and 1.}
  # Where a list in place of the number is a sweep.
  swept: &swept {minItems: 1, uniqueItems: true}
  counts: &counts {<<: [*count, *swept], type: [integer, array], items: *count}
  counts_or_null: &counts_or_null {<<: *counts, type: [integer, array, "null"]}
  shares: &shares {<<: [*share, *swept], type: [number, array], items: *share}
  grid: &grid {type: array, minItems: 1, items: *positive}
  columns: &columns {type: array, items: {type: string}}
  datasets: &datasets {type: array, minItems: 1, uniqueItems: true, items: {type: string}}
  sweeps: &sweeps {type: array, uniqueItems: true, items: {type: string, enum: [n_p, n_q, n_s, shift]}}
  methods: &methods {type: array, minItems: 1, uniqueItems: true, items: {type: string}}
  choices: &choices
    <<: *methods
    items:
      type: [string, object]
      required: [use]
      description: "Give a name, or a mapping such as {use: kdey, bandwidth: [0.05, 0.1]}."
      properties: {use: {type: string}, title: {type: string, minLength: 1}}
      additionalProperties: {minItems: 1, description: "Give a parameter's value, or a list of one or more."}
  scenarios: &scenarios {<<: *methods, items: {type: string, enum: [long_tailed, domain_adaptation, transfer]}}
  calibration: &calibration {<<: *methods, items: {type: string, enum: [none, ts, bcts], description: "Give none, ts or bcts."}}
  url: &url {type: string, pattern: "^https?://", description: Give an address that starts with https://.}
  sha256: &sha256 {type: string, pattern: "^[0-9a-fA-F]{64}$", description: Give the 64 characters that sha256sum prints.}
  stored: &stored
    type: [string, object]
    minLength: 1
    description: Give a file, or a mapping with `url` and `sha256`.
    additionalProperties: false
    required: [url, sha256]
    properties: {url: *url, sha256: *sha256}
  protocol: &protocol
    type: object
    additionalProperties: false
    properties:
      seed: {<<: *swept, type: [integer, array], items: {type: integer}}
      concentration: {<<: [*positive, *swept], type: [number, array], items: *positive}
      source_profile: {type: string, enum: [dirichlet, exponential]}
      imbalance_ratio: {<<: *swept, type: [number, array], minimum: 1, items: {type: number, minimum: 1}}
      auxiliary_mix: {type: string, enum: [balanced, source, dirichlet]}
      class_fraction: {<<: [*fraction, *swept], type: [number, array], items: *fraction}
      targets: *counts
      fractions: {type: array, minItems: 1, items: *fraction}
      strengths: {type: array, minItems: 1, uniqueItems: true, items: {type: number, minimum: 0, maximum: 10}}
  # Of the built-in models and methods, once their lists are swept.
  parameters:
    type: object
    additionalProperties: {description: Any values.}
    properties:
      source_prior: {enum: [uniform, counts, null], description: "Give uniform, or counts for the source's own mix."}
      klr: &model
        type: object
        additionalProperties: false
        not: {required: [class_weight, rebalance], properties: {class_weight: {type: string}, rebalance: {type: string}}}
        description: Give `class_weight` or `rebalance`, since either one balances the classes.
        properties:
          class_weight: {type: [string, "null"], enum: [balanced, null], description: Give balanced or null.}
          rebalance:
            type: [string, "null"]
            enum: [balanced_softmax, oversampling, undersampling, null]
            description: Give balanced_softmax, oversampling or undersampling.
          kernel: {type: string, enum: [rbf, laplacian, linear]}
          Cs: *grid
          gamma_factors: *grid
          folds: {type: integer, minimum: 2}
          max_classes: {type: [integer, "null"], minimum: 2}
          n_components:
            <<: *count
            type: [integer, "null"]
            description: "Give a whole number. To sweep a setting, write models: [{use: klr, n_components: [100, 1000]}]."
          tol: *positive
          max_iter: *count
          truncation: {<<: *share, description: "Give a small number, below 1 / classes."}
      linear: {type: object, properties: {for_shares: {type: boolean}}}
      logit_adjustment: {type: object, properties: {tau: {type: number, description: Give a number.}}}
      kdey: {type: object, properties: {bandwidth: *positive}}
      rlls: {type: object, properties: {alpha: {type: number, minimum: 0, description: Give a number of 0 or more.}}}
  study: &study
    type: object
    additionalProperties: false
    properties:
      kind: {type: string}
      datasets: *datasets
      repeats: *count
      scenarios: *scenarios
      models: *choices
      estimators: {<<: *choices, type: [array, "null"]}
      calibration: *calibration
      metrics: *methods
      against: {type: [string, array, "null"], maxItems: 2, items: {type: string}}
      protocol: *protocol
      shifts:
        <<: *methods
        type: [array, "null"]
        items:
          type: [string, object]
          description: "Give none, {dirichlet: [0.1, 1]}, {tweak_one: [0.9]}, or your own as file.py:name."
          additionalProperties: false
          minProperties: 1
          properties:
            dirichlet: *grid
            tweak_one:
              <<: *grid
              items: {type: number, minimum: 0, maximum: 1, description: "Give one class's share, from 0 to 1."}
      source_rows: *counts_or_null
      auxiliary_size: *counts_or_null
      sweeps: *sweeps
      sweep_repeats: {<<: *count, type: [integer, "null"]}
      strengths: {type: array, uniqueItems: true, items: {type: number, minimum: 0, exclusiveMaximum: 1}}
      labelled: *shares
      bags: *counts
      bag_size: *counts
      known:
        type: array
        minItems: 1
        uniqueItems: true
        items: {type: integer, minimum: 0, description: Give a number of labels for each group.}
      draws: *count
      forwards: {type: boolean}
      novel_share: *shares
      novel_repeats: {type: integer, minimum: 0}
properties:
  study: *name
  datasets: {<<: *datasets, type: [array, "null"]}
  repeats: {<<: *count, type: [integer, "null"]}
  sweeps: {<<: *sweeps, type: [array, "null"]}
  scenarios: {<<: *scenarios, type: [array, "null"]}
  models: {<<: *choices, type: [array, "null"]}
  estimators: {<<: *choices, type: [array, "null"]}
  local_data: {type: [string, "null"]}
  openml_server: {type: string, pattern: "^https?://", description: Give the address of the server's XML API.}
  download_timeout: *positive
  studies: {type: object, propertyNames: *name, additionalProperties: *study}
  comparison: *study
  diagnostics: *study
  protocol: *protocol
  model: *model
  theory:
    type: object
    additionalProperties: false
    properties:
      n_p: &sizes {type: array, minItems: 2, uniqueItems: true, items: {type: integer, minimum: 60}}
      n_q_and_n_s: *sizes
      fitted_repeats: {type: integer, minimum: 2}
      plug_in_repeats: {type: integer, minimum: 2}
  benchmark:
    type: object
    additionalProperties: false
    properties:
      cases:
        type: array
        minItems: 1
        uniqueItems: true
        items:
          type: string
          enum: [exact_satimage, exact_letter, exact_aloi, search_satimage, search_letter, dionis_shape, cpm, landmarks,
                 landmarks_overlapping, recipe_small, recipe_adult, recipe_chess, recipe_connect4, recipe_dry_bean,
                 recipe_flights, recipe_letter, recipe_shoppers, recipe_growth]
  data:
    type: object
    propertyNames: *name
    additionalProperties:
      type: object
      additionalProperties: false
      dependentSchemas:
        url: {required: [sha256], description: "Add the file's `sha256`, as `sha256sum` prints it."}
        probabilities: &outputs
          propertyNames:
            not: {enum: [file, url, sha256, openml, generated, local_name, ignore, text, numbers, min_class_rows,
                         versus_rest, expect, sizes]}
            description: That key is for a table of features, and this is a model's outputs. Remove it.
          properties:
            classes: {type: array, description: "Name the columns in order, or remove it."}
          not: {required: [probabilities, logits]}
          description: Give `probabilities` or `logits`. Keep one.
        logits: *outputs
      properties:
        title: {type: string}
        openml: *count
        file: {type: string}
        url: *url
        sha256: *sha256
        probabilities: *stored
        logits: *stored
        labels: *stored
        source_prior:
          type: [string, array, object]
          description: Give uniform, or a share or count for each class.
          pattern: ^uniform$
          items: *positive
          additionalProperties: *positive
        generated:
          type: object
          additionalProperties: false
          required: [rows, classes, numbers]
          properties: {rows: *count, classes: {type: integer, minimum: 2}, numbers: *count, categories: *count}
        header: {type: boolean}
        encoding: {type: string}
        sheet: {type: string}
        spellings: {type: string, enum: [merge, keep]}
        min_class_rows: *count
        group: {type: [integer, string], minimum: 1, description: "Give a column's name, or a number of rows."}
        versus_rest: {type: string}
        tuned: {type: boolean}
        repeats_rows: {type: boolean}
        bundled: {type: boolean}
        local_name: *name
        label: {type: string}
        ignore: *columns
        text: *columns
        numbers: *columns
        classes: {type: [integer, array], minimum: 2, minItems: 2, uniqueItems: true, items: {type: string}}
        expect:
          type: object
          additionalProperties: false
          properties: {rows: *count, features: *count, classes: *count, class_counts: {type: array, items: *count}}
        sizes:
          type: object
          additionalProperties: false
          properties: {n_p: *counts, n_q: *counts, n_s: *counts, test_balanced: *counts, test_shifted: *counts}
