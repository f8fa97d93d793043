# Lent to a user's script that imports one of these. Its Python and numpy are those of openfhe.yml.
name: fhecast-analysis
channels: [conda-forge]
dependencies:
  - python=3.10
  - pip
  - pip:
      - numpy==1.26.*
      - matplotlib
      - pandas
      - psutil
      - scikit-learn
      - scipy
      - seaborn
      - tqdm
