# The order of the site's pages. `make docs` fails if one is missing.
root: README
subtrees:
  - entries:
      - file: docs/installing
      - file: docs/tutorial
  - caption: Jobs
    entries:
      - file: docs/pytorch
      - file: docs/own-dataset
      - file: docs/trainers
      - file: docs/storage
      - file: docs/video
      - file: docs/audio
      - file: docs/processor
      - file: docs/cpp
      - file: docs/plugins
  - caption: Topics
    entries:
      - file: docs/training
      - file: docs/profiling
      - file: docs/data
      - file: docs/tables
      - file: docs/text-and-labels
      - file: docs/formats
      - file: docs/without-a-graph
      - file: docs/frameworks
      - file: docs/c-api
  - caption: From DALI
    entries:
      - file: docs/from-dali
      - file: docs/operators
      - file: docs/pytorch-helpers
      - file: examples/pipelines/README
  - caption: Reference
    entries:
      - file: docs/reference/README
        entries:
          - glob: docs/reference/[a-z]*
  - caption: The project
    entries:
      - file: docs/performance
      - file: docs/architecture
      - file: CONTRIBUTING
