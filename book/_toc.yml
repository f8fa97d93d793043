# The notebooks' chapters are put before the manual when the book is built.
format: jb-book
root: index
parts:
  - caption: Get started
    chapters:
      - file: manual/running
      - file: manual/report
      - file: manual/tutorial
      - file: manual/glossary
      - file: manual/commands
  - caption: Analyse your own program
    chapters:
      - file: manual/scripts
      - file: manual/lines
      - file: manual/client-server
      - file: manual/tenseal
      - file: manual/concrete
      - file: manual/own
      - file: manual/tuning
      - file: manual/study
      - file: manual/variants
      - file: manual/kernels
      - file: manual/words
      - file: manual/counts
      - file: manual/backends
      - file: manual/trace
  - caption: Run the papers' programs
    chapters:
      - file: manual/papers
      - file: manual/workloads
      - file: manual/t2
      - file: manual/emulator
      - file: manual/vip
      - file: manual/ml
  - caption: Measure and share
    chapters:
      - file: manual/presets
      - file: manual/machines
      - file: manual/comparing
      - file: manual/builds
      - file: manual/privacy
  - caption: Check the numbers
    chapters:
      - file: manual/measuring
      - file: manual/model
      - file: manual/recorder
      - file: manual/data
      - file: manual/benchmarks
      - file: manual/published
      - file: manual/formats
  - caption: Extend fhecast
    chapters:
      - file: manual/developing
      - file: manual/protocol
      - file: manual/shipping
