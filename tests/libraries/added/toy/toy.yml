# The compiler of the toy worker, which needs no C compiler and no Go module.
name: toy
channels: [conda-forge]
dependencies:
  - go-nocgo=1.26
