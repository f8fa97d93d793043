description: Every rule and notebook at tiny, insecure sizes. For tests, not for conclusions.
repeats: 3
visits: 1
settle_seconds: 0
min_seconds: 0.002

sweeps:
  - programs:
      - primitives/*
      - micro/logistic
      - micro/sign
      - {program: micro/matmul, sizes: [8, 32]}
      - {program: validation/deep, sizes: [131]}
    exclude: [primitives/bootstrap]
    log_n: 11
    depth: 10
    slots: 1024
    threads: [1, 2]
    levels: [top, 2]
    stacks: [micro/logistic]

  - programs: [primitives/*, {program: micro/matmul, sizes: [8]}]
    exclude: [primitives/chebyshev_*]
    log_n: 10
    depth: 10
    slots: 64
    passes: []

  - {programs: [primitives/bootstrap], log_n: 9, depth: 2, slots: 8, passes: []}
  - {programs: [table3/matmul], log_n: 11, slots: 1024, passes: []}

  - programs: [primitives/add, primitives/mult]
    security: [128, 256]
    depth: 1
    passes: []

  - programs: [workloads/cifar10, {program: study/*, sizes: [8]}]
    log_n: 13
    repeats: 1
    passes: [operations]
  - {programs: [{program: workloads/logreg, sizes: [64]}], log_n: 11, measure: false}

  - programs: [primitives/*, {program: t2/matmul, sizes: [2]}]
    backends: [openfhe-bgv, tenseal-bfv]
    log_n: 11
    depth: 3
    levels: [top, 1]
    passes: []
  - programs: [primitives/gate_bootstrap, gates/and, gates/load_file, {program: t2/matmul, sizes: [2]}]
    backends: openfhe-gates
    security: none
    repeats: 1
  - {programs: [units/add, emu/gcd], reveal_branches: true, word_bits: 8, security: none, repeats: 1, passes: []}
  - {programs: [emu/gcd], loop_bound: 5, word_bits: 8, security: none, repeats: 1, passes: []}
  - {programs: [units/add], word_bits: 8, security: none, threads: 48, measure: false}

  - {programs: [vip/x-gradient], backends: [native, openfhe-bgv], log_n: 11, repeats: 1, passes: []}

ml:
  experiments: [means-ckks-encrypted, logistic-bfv-clear, means-*-study]
  baselines: [means-ckks-encrypted]
