description: Calibrates the toy backend, which is insecure.
repeats: 3
min_seconds: 0.02

sweeps:
  - programs: [{program: primitives/gate_bootstrap, sizes: [2, 6]}]
    backends: toy
    security: none
    passes: []
