# From pip alone, Concrete pulls gigabytes of CUDA with PyTorch, and a newer PyTorch brings a second
# OpenMP runtime that aborts it. It also needs pkg_resources, and a linker for what it compiles.
name: fhecast-concrete
channels: [conda-forge]
dependencies:
  - python=3.10
  - numpy=1.26
  - scipy
  - networkx
  - jsonpickle
  - importlib_resources
  - setuptools<81
  - pytorch=2.5.1=cpu_generic*
  - _openmp_mutex=*=*_gnu
  - binutils
  - pip
  - pip:
      - concrete-python==2.11.0
