$schema: https://json-schema.org/draft/2020-12/schema
title: A study
# Each description completes "<key> must be ...", and is shown when a value is refused.
type: object
additionalProperties: false
required: [study, datasets, methods]
properties:
  study:
    description: >-
      a folder name of at most 60 characters, without / \ { } or %, that neither starts nor ends
      with a dot or a space
    type: string
    maxLength: 60
    pattern: '^(?![. ])[^/\\{}%\x00-\x1f\x7f]+(?<![. ])(?!\n)$'
  repeats: {$ref: "#/$defs/repeats"}
  title: {$ref: "#/$defs/line"}
  reference: {description: the name of one of the study's methods, type: string}
  protocol: {$ref: "#/$defs/protocol"}
  measures:
    description: a list of one or more measures
    type: array
    minItems: 1
    items:
      description: "a name, or an entry such as {name: cost, function: costs.cost, better: lower}"
      type: [string, object]
      additionalProperties: false
      required: [name]
      properties:
        name:
          description: at most 60 letters, digits, _ and -, starting with a letter
          type: string
          pattern: '^[A-Za-z][A-Za-z0-9_-]{0,59}(?!\n)$'
        function: {description: "an import path, such as costs.cost", type: string}
        better: {description: lower or higher, enum: [lower, higher]}
        takes: {description: scores or predictions, enum: [scores, predictions]}
        params: {$ref: "#/$defs/params"}
        title: {$ref: "#/$defs/line"}
        description: {$ref: "#/$defs/line"}
  keep_scores: {description: true or false, type: boolean}
  datasets:
    description: a list of one or more datasets
    type: array
    minItems: 1
    items:
      description: "a name, or an entry such as {name: ponds, path: ponds.csv, labels: 3}"
      type: [string, object]
      additionalProperties: false
      required: [name]
      properties:
        name: {$ref: "#/$defs/name"}
        repeats: {$ref: "#/$defs/repeats"}
        protocol: {$ref: "#/$defs/protocol"}
        path: {$ref: "#/$defs/path"}
        test_path: {$ref: "#/$defs/path"}
        labels_file: {$ref: "#/$defs/path"}
        test_labels_file: {$ref: "#/$defs/path"}
        sheet: {$ref: "#/$defs/sheet"}
        test_sheet: {$ref: "#/$defs/sheet"}
        split_column: {$ref: "#/$defs/column"}
        groups: {$ref: "#/$defs/column"}
        labels:
          description: a number of columns, or a list of their names
          type: [integer, array]
          items: {$ref: "#/$defs/column"}
        tags: {$ref: "#/$defs/column"}
        id_column: {$ref: "#/$defs/column"}
        drop: {$ref: "#/$defs/columns"}
        categorical: {$ref: "#/$defs/columns"}
        text: {$ref: "#/$defs/columns"}
        lists: {$ref: "#/$defs/columns"}
        day_first: {description: true or false, type: boolean}
        missing_labels: {description: true or false, type: boolean}
        tag_separator: {description: 'text, such as "|"', type: string, minLength: 1}
        header: {description: true or false, type: boolean}
        decimal: {description: '"." or ","', enum: [".", ","]}
        encoding: {description: "an encoding's name, such as cp1252", type: string}
  methods:
    description: a list of one or more methods
    type: array
    minItems: 1
    items:
      description: "a name, or an entry such as {name: tree, estimator: sklearn.tree.DecisionTreeClassifier}"
      type: [string, object]
      additionalProperties: false
      required: [name]
      properties:
        name: {$ref: "#/$defs/name"}
        method: {description: the name of a built-in method, type: string}
        estimator: {description: "an import path, such as sklearn.svm.SVC", type: string}
        params: {$ref: "#/$defs/params"}
        sweep: {$ref: "#/$defs/values"}
        grid: {$ref: "#/$defs/values"}
        grid_measure: {description: the name of a measure, type: string, minLength: 1}
        grid_folds: {$ref: "#/$defs/folds"}
        raw: {description: true or false, type: boolean}
        per_label: {description: true or false, type: boolean}
        repeats:
          description: "a whole number from 1 to 1000, or one for each of some datasets, as in {yeast: 3}"
          type: [integer, object]
          minimum: 1
          maximum: 1000
          additionalProperties: {$ref: "#/$defs/repeats"}
        time_limit: {$ref: "#/$defs/time_limit"}
  ablations:
    description: "a mapping from ablations to lists of datasets, or {} for none"
    type: [object, "null"]
    additionalProperties: false
    properties:
      feature_reuse: {$ref: "#/$defs/datasets"}
      layer_overrun: {$ref: "#/$defs/datasets"}
      label_removal: {$ref: "#/$defs/datasets"}
  time_limit: {$ref: "#/$defs/time_limit"}
  retry_failed: {description: true or false, type: boolean}
  log_models: {description: true or false, type: boolean}
$defs:
  protocol:
    description: >-
      {kind: holdout, train_share: 0.5}, {kind: kfold, folds: 10} or {kind: given}
    type: object
    additionalProperties: false
    required: [kind]
    properties:
      kind: {description: "holdout, kfold or given", enum: [holdout, kfold, given]}
      train_share:
        description: a number between 0 and 1
        type: number
        exclusiveMinimum: 0
        exclusiveMaximum: 1
      folds: {$ref: "#/$defs/folds"}
      stratify: {description: true or false, type: boolean}
  folds: {description: a whole number from 2 to 1000, type: integer, minimum: 2, maximum: 1000}
  params:
    description: a mapping from arguments to their values
    type: object
    propertyNames: {description: a mapping with text keys, type: string}
  values:
    description: "a mapping from arguments to lists of values, such as {max_depth: [5, 10]}"
    type: object
    minProperties: 1
    propertyNames: {description: a mapping with text keys, type: string}
    additionalProperties:
      description: a list of one or more values
      type: array
      minItems: 1
  line:
    description: one line of text, of at most 200 characters
    type: string
    maxLength: 200
    pattern: '^[^\x00-\x1f\x7f]+(?!\n)$'
  name:
    description: one line of text, of at most 100 characters and without spaces at its ends
    type: string
    maxLength: 100
    pattern: '^(?! )[^\x00-\x1f\x7f]+(?<! )(?!\n)$'
  path: {description: the path of a file, type: string, minLength: 1}
  sheet: {description: "a sheet's name (in quotes, if it looks like a number)", type: string, minLength: 1}
  column: {description: "a column's name (in quotes, if it looks like a number or yes or no)", type: string}
  columns:
    description: a list of column names
    type: array
    items: {$ref: "#/$defs/column"}
  repeats: {description: a whole number from 1 to 1000, type: integer, minimum: 1, maximum: 1000}
  time_limit:
    description: a number of seconds above 0 and up to a month, or null for no limit
    type: [number, "null"]
    exclusiveMinimum: 0
    maximum: 2678400
  datasets:
    description: a list of dataset names
    type: array
    items: {$ref: "#/$defs/name"}
