description: A short probe, which scales the shipped calibration of CKKS to this machine and build.
repeats: 3
min_seconds: 0.004
passes: []

sweeps:
  # A ring whose ciphertexts stay in the cache, with many limbs and with few.
  - programs: [primitives/*]
    exclude: [primitives/bootstrap, primitives/chebyshev_*]
    log_n: 13
    depth: 10
    slots: 1024
    threads: all
    levels: [top, 2]

  # A ring whose keys do not, for the operations that take most of a program's time.
  - programs:
      - primitives/add
      - primitives/encode
      - primitives/fast_rotate
      - primitives/mult
      - primitives/mult_plain
      - primitives/mult_scalar
      - primitives/rescale
      - primitives/rotate
    log_n: 15
    depth: 10
    slots: 1024
    threads: all

  # The library's routines, whose steps differ between releases.
  - programs: [primitives/bootstrap, {program: primitives/chebyshev_*, sizes: [13, 59]}]
    log_n: 11
    depth: 8
    slots: 256
    threads: all
