description: Concrete's primitives, as in the quick preset, on one thread.
repeats: 2
passes: []

sweeps:
  - programs: [{program: primitives/lookup, sizes: [2, 12]}]
    backends: [concrete]
