# What analysis.yml has and the workflow lacks, for a script on the workflow's Python and numpy.
name: fhecast-learning
channels: [conda-forge]
dependencies:
  - python=3.12
  - pip
  - pip:
      - scikit-learn
