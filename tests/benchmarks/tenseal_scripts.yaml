description: SEAL's primitives, as in the quick preset, on one thread.
repeats: 3
min_seconds: 0.002
passes: []

sweeps:
  - programs: [primitives/*]
    backends: [tenseal-bfv, tenseal-ckks]
    slots: 64
    levels: [top, 2, 1]
    parameters: [{log_n: 12, depth: 9}, {log_n: 13, depth: 5}]
