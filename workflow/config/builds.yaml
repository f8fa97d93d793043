description: Every primitive of one backend, for comparing two builds of its library.
# Processes differ by a few percent, which only more visits average out. Each has four rounds, so
# each build goes first equally often.
visits: 8
repeats: 32
min_seconds: 0.002
passes: []

sweeps:
  # A small ring with many limbs and with few, and a larger one.
  - programs: [primitives/*]
    exclude: &routines
      - primitives/bootstrap
      - primitives/chebyshev_*
      - primitives/gate_bootstrap
      - primitives/lookup
    log_n: 11
    depth: 8
    slots: 64
    levels: [top, 1]
  - {programs: [primitives/*], exclude: *routines, log_n: 13, depth: 2, slots: 64}

  # Of these, a pattern takes those that the backend has.
  - programs: [{program: primitives/chebyshev_*, sizes: [13]}, primitives/bootstrap*]
    parameters: {log_n: 8, depth: 5, slots: 16, level_budget: [2, 2]}
  - programs: [{program: primitives/gate_*, sizes: [2]}, {program: primitives/lookup*, sizes: [2]}]
