# The wheel tagged 22.4 is built for CPython 3.10 and glibc 2.34, whatever its py3-none-any tag says.
name: fhecast-openfhe
channels: [conda-forge]
dependencies:
  - python=3.10
  - numpy=1.26
  - libgomp
  - pip
  - pip:
      - openfhe==1.6.1.0.22.4
