description: The primitives and routines of CKKS that the chapter on OpenFHE's releases compares.
visits: 4
repeats: 12
min_seconds: 0.004
passes: []

sweeps:
  - programs: [primitives/*]
    exclude: [primitives/bootstrap, primitives/chebyshev_*]
    slots: 1024
    parameters:
      - {log_n: 12, depth: 12}
      - {security: 128, depth: 2}
      - {security: 128, depth: 5}

  - programs: [{program: primitives/chebyshev_*, sizes: [13, 59]}]
    log_n: 11
    depth: 8
    slots: 256
    repeats: 8

  # 1.5.1 gets a bootstrap of 16 slots wrong, and the chapter shows only right answers.
  - programs: [primitives/bootstrap]
    depth: 4
    repeats: 8
    parameters:
      - {log_n: 10, slots: 512, level_budget: [3, 3]}
      - {log_n: 10, slots: 64, level_budget: [2, 2]}
