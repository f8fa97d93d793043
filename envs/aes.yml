name: fhecast-aes
channels: [conda-forge]
dependencies:
  - python=3.12
  - numpy=2
  - pip
  - pip:
      - cryptography==50.0.2
