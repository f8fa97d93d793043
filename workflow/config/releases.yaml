description: The primitives and routines of CKKS that the chapter on OpenFHE's releases compares.
visits: 4
repeats: 12
min_seconds: 0.002
passes: []

sweeps:
  # In place of `drop`, 1.2.3 would time fhecast's own stand-in for a call that it lacks.
  - programs: [primitives/*]
    exclude: [primitives/bootstrap, primitives/chebyshev_*, primitives/drop]
    slots: 1024
    parameters: [{log_n: 12, depth: 6}, {log_n: 14, depth: 3, security: 128}]

  - {programs: [{program: primitives/chebyshev_*, sizes: [27]}], log_n: 10, depth: 6, slots: 256}

  # Not 16 slots, which 1.5.1 gets wrong at the level budget [3, 3].
  - programs: [primitives/bootstrap]
    parameters: {log_n: 9, depth: 4, slots: 64, level_budget: [2, 2]}
