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
  grid: &grid {type: array, minItems: 1, items: *positive}
  columns: &columns {type: array, items: {type: string}}
  datasets: &datasets {type: array, minItems: 1, uniqueItems: true, items: {type: string}}
  sweeps: &sweeps {type: array, uniqueItems: true, items: {enum: [n_p, n_q, n_s, shift]}}
  methods: &methods {type: array, minItems: 1, uniqueItems: true, items: {type: string}}
  estimators: &estimators
    <<: *methods
    items:
      type: [string, object]
      required: [use]
      description: "Give a name, or a mapping such as {use: kdey, bandwidth: [0.05, 0.1]}."
      properties: {use: {type: string}, title: {type: string, minLength: 1}}
      additionalProperties: {description: Any value of a parameter.}
  scenarios: &scenarios {<<: *methods, items: {enum: [long_tailed, domain_adaptation, transfer]}}
  calibration: &calibration {<<: *methods, items: {enum: [none, ts, bcts], description: "Give none, ts or bcts."}}
  url: &url {type: string, pattern: "^https?://", description: Give an address that starts with https://.}
  sha256: &sha256 {type: string, pattern: "^[0-9a-fA-F]{64}$", description: Give the 64 characters that sha256sum prints.}
  stored: &stored
    type: [string, object]
    description: Give a file, or a mapping with `url` and `sha256`.
    additionalProperties: false
    required: [url, sha256]
    properties: {url: *url, sha256: *sha256}
properties:
  study: *name
  datasets: {<<: *datasets, type: [array, "null"]}
  repeats: {<<: *count, type: [integer, "null"]}
  sweeps: {<<: *sweeps, type: [array, "null"]}
  scenarios: {<<: *scenarios, type: [array, "null"]}
  models: {<<: *methods, type: [array, "null"]}
  estimators: {<<: *estimators, type: [array, "null"]}
  local_data: {type: [string, "null"]}
  openml_server: {type: string, pattern: "^https?://", description: Give the address of the server's XML API.}
  download_timeout: *positive
  studies:
    type: object
    propertyNames: *name
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        datasets: *datasets
        repeats: *count
        kind: {enum: [paper, survey, field, leaderboard, quantification]}
        source_rows: {<<: *count, type: [integer, "null"]}
        scenarios: *scenarios
        calibration: *calibration
        labelled: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1, description: Give a share between 0 and 1.}
        known:
          type: array
          minItems: 1
          uniqueItems: true
          items: {type: integer, minimum: 0, description: Give a number of labels for each group.}
        draws: *count
        bags: *count
        bag_size: *count
        shifts:
          <<: *methods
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
        metrics: *methods
        against: {type: [string, "null"]}
        models: *methods
        estimators: {<<: *estimators, type: [array, "null"]}
        sweeps: *sweeps
        sweep_repeats: {<<: *count, type: [integer, "null"]}
  protocol:
    type: object
    additionalProperties: false
    properties:
      seed: {type: integer}
      concentration: *positive
      source_profile: {enum: [dirichlet, exponential]}
      imbalance_ratio: {type: number, minimum: 1}
      auxiliary_mix: {enum: [balanced, source, dirichlet]}
      class_fraction: *fraction
      targets: *count
      fractions: {type: array, minItems: 1, items: *fraction}
      strengths: {type: array, minItems: 1, uniqueItems: true, items: {type: number, minimum: 0, maximum: 10}}
  model:
    type: object
    additionalProperties: false
    properties:
      kernel: {enum: [rbf, laplacian, linear]}
      Cs: *grid
      gamma_factors: *grid
      folds: {type: integer, minimum: 2}
      max_classes: {type: [integer, "null"], minimum: 2}
      n_components: {<<: *count, type: [integer, "null"]}
      tol: *positive
      max_iter: *count
      truncation: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1, description: "Give a small number, below 1 / classes."}
  comparison:
    type: object
    additionalProperties: false
    properties:
      datasets: *datasets
      repeats: *count
      models: *methods
      estimators: *estimators
      calibration: *calibration
      strengths: {type: array, uniqueItems: true, items: {type: number, minimum: 0, exclusiveMaximum: 1}}
  diagnostics:
    type: object
    additionalProperties: false
    properties:
      datasets: *datasets
      repeats: *count
      novel_share: {type: number, exclusiveMinimum: 0, exclusiveMaximum: 1}
      novel_repeats: {type: integer, minimum: 0}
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
          enum: [exact_satimage, exact_letter, exact_aloi, search_satimage, search_letter, dionis_shape, cpm, landmarks,
                 recipe_small, recipe_adult, recipe_letter, recipe_growth]
  data:
    type: object
    propertyNames: *name
    additionalProperties:
      type: object
      additionalProperties: false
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
        spellings: {enum: [merge, keep]}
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
          properties: {n_p: *count, n_q: *count, n_s: *count, test_balanced: *count, test_shifted: *count}
