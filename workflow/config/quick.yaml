description: A first real report on a laptop, at reduced sizes.
max_memory_gb: 8
repeats: 3
min_seconds: 0.002
settle_seconds: 20
passes: []

sweeps:
  # The main parameter set, with every pass.
  - programs:
      - primitives/*
      - micro/logistic
      - {program: micro/matmul, sizes: [8]}
    exclude: &routines [primitives/bootstrap, primitives/chebyshev_*]
    log_n: 12
    depth: 10
    slots: 1024
    threads: [1, 2]
    levels: [top, 4, 1]
    passes: [counters, energy, operations, memory]
    stacks: [micro/logistic]

  # Ring dimension, depth, digits and moduli.
  - programs: [primitives/*]
    exclude: *routines
    slots: 1024
    threads: [1, 2]
    levels: [top, 3, 1]
    parameters:
      - {log_n: 14, depth: 10}
      - {log_n: 13, depth: 3}
      - {log_n: 12, depth: 20, digits: 4, scale_bits: 59, first_bits: 60}

  # What the chapter on parameters needs beside those.
  - programs: [primitives/add, primitives/mult, primitives/rotate, primitives/encode]
    parameters:
      - {log_n: 13, depth: 10, slots: 1024}
      - {log_n: 13, depth: 16, slots: 1024}
      - {log_n: 13, depth: 10, slots: 8}
      - {security: 128, depth: 1, slots: 1024}
      - {security: 256, depth: 1, slots: 1024}

  # The library's routines. CryptOracle's moduli leave a bootstrap one to three digits.
  - programs: [{program: primitives/chebyshev_*, sizes: [5, 27]}]
    log_n: 11
    depth: 12
    slots: 1024
    threads: [1, 2]
  - programs: [primitives/bootstrap]
    depth: 4
    threads: [1, 2]
    parameters:
      - {<<: &cryptoracle {scale_bits: 48, first_bits: 52, tolerance: 0.1}, log_n: 10, slots: 512}
      - {<<: *cryptoracle, log_n: 11, slots: 16, level_budget: [2, 2]}

  # CryptOracle's counts, replayed beside our programs.
  - programs: [table3/matmul, table3/logistic, table3/sign, micro/*, {program: micro/matmul, sizes: [8]}]
    log_n: 11
    depth: 10
    slots: 1024
    threads: 2

  # Random circuits with seeds of their own, and programs at a ring that is not calibrated.
  - programs:
      - {program: validation/*, sizes: [101]}
      - {program: validation/*, sizes: [102], keep_levels: true}
    log_n: 12
    depth: 11
    slots: 256
    threads: [1, 2]
  - programs: [{program: validation/rotations, sizes: [103]}, {program: validation/plaintexts, sizes: [103]}]
    log_n: 15
    depth: 5
    slots: 256
    threads: 2
  - programs:
      - t2/logistic-regression-real
      - {program: t2/euclidean-real, sizes: [2]}
      - {program: t2/matmul-real, sizes: [2]}
    backends: openfhe-ckks
    log_n: 15
    depth: 3

  # The workloads and the case study, reduced where they must be. A long one runs once.
  - programs: [workloads/cifar10, {program: workloads/chi-square, sizes: [4096]}]
    log_n: 13
    threads: 2
    passes: [operations]
  - programs:
      - {program: workloads/resnet20, sizes: [8]}
      - {program: workloads/logreg, sizes: [64]}
    log_n: 11
    threads: 2
    repeats: 1
    passes: [operations]
  - {programs: [{program: study/*, sizes: [16]}], log_n: 12}

  # Their full sizes, forecast only.
  - {programs: [workloads/cifar10, workloads/resnet20, study/*], log_n: 16, measure: false}
  - {programs: [workloads/chi-square], log_n: 17, measure: false}
  - {programs: [workloads/logreg], log_n: 15, measure: false}

  # The other backends' primitives.
  - programs: [primitives/*]
    backends: [openfhe-bfv, openfhe-bgv, tenseal-bfv, tenseal-ckks]
    slots: 64
    threads: [1, 2]
    levels: [top, 3, 1, 0]
    parameters: [{log_n: 12, depth: 9}, {log_n: 13, depth: 3}]

  # Gates and lookups make their keys for seconds in each visit. So their primitives and programs
  # are one job, and only one thread has three visits.
  - programs: [&gates {program: primitives/gate_bootstrap, sizes: [4, 6, 8]}, t2/crc8, gates/*]
    backends: openfhe-gates
  - {programs: [*gates, t2/crc8], backends: openfhe-gates, threads: 2, repeats: 2, visits: 1}
  - programs:
      - &lookups {program: primitives/lookup, sizes: [2, 6, 12]}
      - {program: t2/hamming, sizes: [4, 8]}
      - t2/batcher-sort
    backends: concrete
  - programs: [*lookups, {program: t2/hamming, sizes: [8]}]
    backends: concrete
    threads: 2
    visits: 1
    passes: [memory]

  # Small T2 benchmarks at 128 bits, on which the backends compete.
  - programs:
      - t2/batched-pir*
      - t2/chi-squared
      - t2/crc8
      - t2/hamming
      - {program: t2/crc32, sizes: [1, 2, 3, 4]}
      - {program: t2/euclidean, sizes: [2, 3, 4, 6, 8]}
      - {program: t2/euclidean-real, sizes: [2, 8]}
      - {program: t2/logistic-regression, sizes: [2, 4, 8, 16]}
      - t2/logistic-regression-real
      - {program: t2/matmul*, sizes: [1, 2, 3]}
    backends: [openfhe-ckks, openfhe-bfv, openfhe-bgv, tenseal-ckks, tenseal-bfv]
  - programs: [t2/batched-pir, t2/matmul]
    backends: [openfhe-gates, concrete]
    measure: false

  # The emulator: an adder at 128 bits, a program with toy keys, and forecasts of the rest.
  - {programs: [units/add], word_bits: 16, threads: 2, repeats: 1}
  - programs: &gcd [{program: emu/gcd, word_bits: 8, set: {r0: 4, r1: 4}}]
    reveal_branches: true
    security: none
    repeats: 1
  - {programs: *gcd, loop_bound: 2, security: none, repeats: 1}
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
