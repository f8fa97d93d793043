name: fhecast-tenseal
channels: [conda-forge]
dependencies:
  - python=3.12
  - numpy=2
  - pip
  - pip:
      - tenseal==0.3.18
