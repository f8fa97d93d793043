name: fhecast-aes
channels: [conda-forge]
dependencies:
  - python=3.12
  - numpy=2
  - pip
  - cryptography>=44
