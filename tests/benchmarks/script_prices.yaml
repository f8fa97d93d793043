description: The primitives of OpenFHE's other schemes, as in the quick preset, on one thread.
repeats: 3
min_seconds: 0.002
passes: []

sweeps:
  - programs: [primitives/*]
    backends: [openfhe-bfv, openfhe-bgv]
    slots: 64
    levels: [top, 2, 1]
    parameters: [{log_n: 12, depth: 9}, {log_n: 13, depth: 5}]
  - programs: [{program: primitives/gate_bootstrap, sizes: [2, 6]}]
    backends: [openfhe-gates]
    repeats: 2
