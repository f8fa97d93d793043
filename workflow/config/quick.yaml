description: A first real report on a laptop, at reduced and mostly insecure sizes.
max_memory_gb: 8
repeats: 3
min_seconds: 0.004
passes: []

sweeps:
  # The main parameter set, with every pass.
  - programs:
      - primitives/*
      - micro/*
      - {program: micro/matmul, sizes: [8]}
    exclude: [primitives/bootstrap]
    log_n: 13
    depth: 10
    slots: 1024
    threads: [1, 2]
    levels: [top, 5, 2]
    repeats: 5
    passes: [counters, energy, operations, memory]
    stacks: [micro/logistic]

  # Ring dimension.
  - programs: [primitives/*, {program: micro/matmul, sizes: [8, 32]}]
    exclude: &routines [primitives/bootstrap, primitives/chebyshev_*]
    log_n: [12, 14]
    depth: 10
    slots: 1024
    threads: [1, 2]
    levels: [top, 4, 1, 0]

  # Depth, digits and moduli.
  - programs: [primitives/*]
    exclude: *routines
    slots: 1024
    threads: [1, 2]
    levels: [top, 13, 1]
    parameters:
      - {log_n: 13, depth: 3}
      - {log_n: 13, depth: 16}
      - {log_n: 14, depth: 20, digits: 3, scale_bits: 59, first_bits: 60}
      - {log_n: 12, depth: 27, digits: 4, scale_bits: 40, first_bits: 50}
      - {log_n: 14, depth: 5, digits: 3, scale_bits: 50, first_bits: 60}

  # Slots.
  - programs: [primitives/add, primitives/mult, primitives/rotate, primitives/encode, primitives/decrypt]
    log_n: 13
    depth: 10
    slots: [8, 4096]
    threads: [1, 2]
    levels: [top, 2, 0]

  # Security standards, at a depth where no ring is larger than those above.
  - programs: [primitives/add, primitives/mult, primitives/rotate, primitives/encode]
    security: [128, 192, 256]
    depth: 1
    slots: 1024

  # The library's routines.
  - programs: [{program: primitives/chebyshev_*, sizes: [5, 13, 119]}]
    log_n: 11
    depth: 12
    slots: 1024
    threads: [1, 2]
    levels: [top, 7]
  # CryptOracle's moduli leave a bootstrap one to three digits.
  - programs: [primitives/bootstrap]
    depth: 4
    threads: [1, 2]
    parameters:
      - {<<: &cryptoracle {scale_bits: 48, first_bits: 52, tolerance: 0.1}, log_n: 11, slots: 1024}
      - {<<: *cryptoracle, log_n: 11, slots: 16, level_budget: [2, 2]}
      - {<<: *cryptoracle, log_n: 12, slots: 512, level_budget: [2, 2]}

  # CryptOracle's counts, replayed beside our programs.
  - programs: [table3/matmul, table3/logistic, table3/sign, micro/*]
    log_n: 11
    depth: 10
    slots: 1024

  # Random circuits, which test the model. The reference preset has other seeds.
  - programs:
      - {program: validation/*, sizes: [11, 12, 13, 14]}
      - {program: validation/*, sizes: [15, 16, 17, 18], keep_levels: true}
    log_n: 13
    depth: 11
    slots: 256
    threads: [1, 2]

  # The workloads and the case study, reduced where they must be.
  - programs: [workloads/cifar10, {program: workloads/chi-square, sizes: [4096]}]
    log_n: 13
    passes: [operations]
  - programs:
      - {program: workloads/resnet20, sizes: [8]}
      - {program: workloads/logreg, sizes: [64]}
    log_n: 11
    repeats: 1
    passes: [operations]
  - {programs: [{program: study/*, sizes: [32]}], log_n: 12}

  # Their full sizes, forecast only.
  - {programs: [workloads/cifar10, workloads/resnet20, study/*], log_n: 16, measure: false}
  - {programs: [workloads/chi-square], log_n: 17, measure: false}
  - {programs: [workloads/logreg], log_n: 15, measure: false}

  # The other backends' primitives.
  - programs: [primitives/*]
    backends: [openfhe-bfv, openfhe-bgv, tenseal-bfv, tenseal-ckks]
    slots: 64
    threads: [1, 2]
    levels: [top, 2, 1]
    min_seconds: 0.002
    parameters: [{log_n: 12, depth: 9}, {log_n: 13, depth: 5}]

  # A few small T2 benchmarks on every backend, at 128 bits.
  - programs:
      - {program: primitives/gate_bootstrap, sizes: [2, 6]}
      - {program: primitives/lookup, sizes: [2, 12]}
      - t2/crc8
      - gates/*
    backends: [openfhe-gates, concrete]
    threads: [1, 2]
    repeats: 2
  - programs: [t2/crc8, t2/batched-pir*, t2/matmul*]
    backends: [openfhe-ckks, openfhe-bfv, openfhe-bgv, tenseal-ckks, tenseal-bfv]
  - programs: [t2/batched-pir, t2/matmul]
    backends: [openfhe-gates, concrete]
    measure: false

  # The emulator: an adder and a program between a client and a server, and forecasts of the rest.
  - programs: [{program: units/add, word_bits: 16}, {program: emu/gcd, word_bits: 8, set: {r0: 4, r1: 4}}]
    reveal_branches: true
    threads: 2
    repeats: 1
  - programs: [{program: emu/gcd, word_bits: 8, set: {r0: 4, r1: 4}}]
    loop_bound: 2
    threads: 2
    repeats: 1
    passes: []
  - {programs: [units/*], word_bits: [8, 32], measure: false}
  - programs: [units/*, {program: units/add, adder: ripple}, {program: units/add, adder: prefix}]
    word_bits: 16
    threads: [1, 2, 8, 48]
    measure: false

  # VIP-Bench at its small sizes: a few in every mode, at 128 bits, and forecasts of all.
  - {programs: [vip/dot-product, vip/roberts-cross, vip/mnist-cnn], threads: 2}
  - programs: [vip/*]
    exclude: [vip/nr-solver, vip/lda, vip/kepler]
    backends: [clear, aes]
  - {programs: [vip/*], backends: native}
  - {programs: [vip/*], threads: 2, measure: false}

# The baseline takes longer than all else here, so one experiment runs it.
ml: {experiments: ["*"], baselines: [logistic-ckks-encrypted]}
