# The notebooks' chapters are put before the manual when the book is built.
format: jb-book
root: index
parts:
  - caption: Manual
    chapters:
      - file: manual/running
      - file: manual/tutorial
      - file: manual/commands
      - file: manual/own
      - file: manual/kernels
      - file: manual/words
      - file: manual/t2
      - file: manual/emulator
      - file: manual/vip
      - file: manual/ml
      - file: manual/backends
      - file: manual/workloads
      - file: manual/counts
      - file: manual/presets
      - file: manual/machines
      - file: manual/privacy
      - file: manual/measuring
      - file: manual/model
      - file: manual/published
      - file: manual/papers
      - file: manual/benchmarks
      - file: manual/formats
      - file: manual/protocol
      - file: manual/developing
      - file: manual/shipping
