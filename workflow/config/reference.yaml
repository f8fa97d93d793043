description: The run that the project ships. `./fhecast run --preset reference -- ship` remakes it.
repeats: 3
min_seconds: 0.01
settle_seconds: 300
passes: []

sweeps:
  # CryptOracle's default parameters, with every pass.
  - programs:
      - primitives/*
      - micro/*
      - {program: micro/matmul, keep_levels: true}
    exclude: [primitives/bootstrap]
    log_n: 16
    depth: 10
    slots: 4096
    threads: [1, 2]
    levels: [top, 4, 1]
    passes: [counters, energy, operations, memory]
    stacks: [micro/logistic, micro/matmul]

  # Ring dimension.
  - programs: [primitives/*, {program: micro/matmul, sizes: [8, 16, 32, 64]}]
    exclude: &routines [primitives/bootstrap, primitives/chebyshev_*]
    log_n: [13, 14, 15]
    depth: 10
    slots: 4096
    threads: [1, 2]
    levels: [top, 4, 1]

  # Depth, digits and moduli.
  - programs: [primitives/*]
    exclude: *routines
    slots: 4096
    threads: [1, 2]
    levels: [top, 1]
    parameters:
      - {log_n: 13, depth: 3}
      - {log_n: 13, depth: 16}
      - {log_n: 14, depth: 20, digits: 3, scale_bits: 59, first_bits: 60}
      - {log_n: 13, depth: 27, digits: 4, scale_bits: 40, first_bits: 50}
      - {log_n: 14, depth: 5, digits: 3, scale_bits: 50, first_bits: 60}

  # Slots.
  - programs: [primitives/add, primitives/mult, primitives/rotate, primitives/encode, primitives/decrypt]
    log_n: 13
    depth: 10
    slots: [8, 256, 1024]
    threads: [1, 2]
    levels: [top, 2, 0]

  # Security standards.
  - programs: [primitives/add, primitives/mult, primitives/rotate, primitives/encode]
    security: [128, 192, 256]
    depth: 8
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
    passes: [memory]
    parameters:
      - {<<: &cryptoracle {scale_bits: 48, first_bits: 52, tolerance: 0.1}, log_n: 11, slots: 1024}
      - {<<: *cryptoracle, log_n: 11, slots: 16, level_budget: [2, 2]}
      - {<<: *cryptoracle, log_n: 12, slots: 512, level_budget: [2, 2]}
      - {<<: *cryptoracle, log_n: 13, slots: 4096}
      - {<<: *cryptoracle, log_n: 14, slots: 256}
  - programs: [primitives/bootstrap]
    parameters: {<<: *cryptoracle, log_n: 15, depth: 10, slots: 2048}
    threads: 2

  # CryptOracle's counts, replayed beside our programs.
  - programs: [table3/matmul, table3/logistic, table3/sign, micro/*]
    log_n: 12
    depth: 10
    slots: 1024

  # Random circuits test the model: at a calibrated ring, then at larger ones and unseen depths.
  # No other preset has these seeds.
  - programs:
      - {program: validation/*, sizes: [111, 112]}
      - {program: validation/*, sizes: [113, 114], keep_levels: true}
    log_n: 13
    depth: 10
    slots: 256
    threads: [1, 2]
  - programs:
      - {program: validation/*, sizes: [115]}
      - {program: validation/*, sizes: [116], keep_levels: true}
    slots: 256
    threads: [1, 2]
    parameters:
      - {log_n: 15, depth: 14, digits: 3}
      - {log_n: 16, depth: 12}

  # The workloads at full size, with CryptOracle's Table 5 wherever it fits.
  - {programs: [workloads/cifar10], log_n: 16, depth: 5, threads: [1, 2], passes: [operations]}
  - {programs: [{program: workloads/cifar10, sizes: [20]}], log_n: 14, threads: 2, repeats: 1}
  - {programs: [workloads/chi-square], log_n: 17, depth: 3, threads: [1, 2], passes: [operations]}
  - {programs: [workloads/resnet20], log_n: 16, threads: 2, repeats: 1}
  - {programs: [workloads/logreg], log_n: 15, threads: 2, repeats: 1}
  - {programs: [workloads/logreg], security: 128, depth: 14, slots: 65536, threads: 2, repeats: 1}
  - programs: [{program: workloads/resnet20, sizes: [16]}]
    log_n: 13
    repeats: 1
    stacks: [workloads/resnet20]

  # The case study.
  - {programs: [study/*], log_n: 16, threads: [1, 2]}

  # The other backends' primitives.
  - programs: [primitives/*]
    backends: &rings [openfhe-bfv, openfhe-bgv, tenseal-bfv, tenseal-ckks]
    slots: 64
    threads: [1, 2]
    levels: [top, 4, 2, 1, 0]
    parameters:
      - {log_n: 12, depth: 3}
      - {log_n: 13, depth: 8}
      - {log_n: 12, depth: 24}
      - {log_n: 14, depth: 5}
      - {log_n: 15, depth: 7}
  - programs: [{program: primitives/gate_bootstrap, sizes: [4, 8, 16]}]
    backends: openfhe-gates
    security: [none, 192, 256]

  # Gates and lookups share their keys, so their primitives and programs are one job.
  - programs:
      - {program: primitives/gate_bootstrap, sizes: [4, 8, 16]}
      - {program: primitives/lookup, sizes: [2, 8, 32]}
      - t2/chi-squared
      - t2/logistic-regression
      - t2/crc8
      - t2/batcher-sort
      - t2/manhattan-binary
      - {program: t2/hamming, sizes: [8], word_bits: 4}
      - {program: t2/binary-pir, sizes: [8]}
    backends: &bootstrapped [openfhe-gates, concrete]
    threads: [1, 2]
  - programs:
      - {program: operations/add, word_bits: 8}
      - {program: operations/mult, word_bits: 8}
      - {program: operations/equal, word_bits: 8}
      - {program: operations/less, word_bits: 8}
      - t2/crc32
      - t2/insertion-sort
      - t2/manhattan
      - {program: t2/batcher-sort, sizes: [8]}
      - {program: t2/manhattan-binary, sizes: [8]}
      - {program: t2/hamming, sizes: paper}
      - {program: t2/hamming, word_bits: 4}
      - {program: t2/binary-pir, sizes: [4, 16]}
    backends: *bootstrapped
    repeats: 2

  # T2's Table 2: single operations, with parameters for ten products.
  - programs:
      - {program: operations/*, keep_levels: true}
      - {program: operations/add, word_bits: 8, keep_levels: true}
      - {program: operations/mult, word_bits: 8, keep_levels: true}
      - {program: operations/equal, word_bits: 8, keep_levels: true}
      - {program: operations/less, word_bits: 8, keep_levels: true}
      - {program: operations/rotate, word_bits: 8, keep_levels: true}
    backends: &packed [openfhe-ckks, openfhe-bfv, openfhe-bgv, tenseal-ckks, tenseal-bfv]
    depth: 10

  # The T2 benchmarks at the paper's sizes: measured where that takes seconds, and all forecast.
  - programs:
      - {program: t2/*, sizes: paper}
      - {program: t2/hamming, sizes: paper, word_bits: 4}
      - {program: tensors/matmul*, sizes: [16]}
      - {program: tensors/euclidean*, sizes: [128]}
    exclude: [t2/*-sort, t2/neural-network-real]
    backends: *packed
  - {programs: [t2/*-sort, t2/neural-network-real], backends: *packed}
  - programs: [{program: t2/*, sizes: paper}]
    backends: *bootstrapped
    measure: false
  - programs: [{program: t2/*-sort, sizes: [8, 16]}, {program: t2/neural-network-real, sizes: [100, 150]}]
    backends: *packed
    measure: false

  # CryptoEmu: its Tables I and II, its units, and programs between a client and a server.
  - programs:
      - gates/*
      - {program: gates/*_file, word_bits: 16}
      - {program: gates/*_buffer, word_bits: 16}
    repeats: 5
  - programs: [units/*, {program: emu/*, word_bits: 8}]
    reveal_branches: true
    word_bits: 16
    threads: [1, 2]
    repeats: 1
  - programs: [{program: units/*, word_bits: 8}, units/add, units/sub, units/and, units/cmp]
    repeats: 1
  - {programs: [emu/*], reveal_branches: true, backends: concrete, word_bits: 8, threads: [1, 2], repeats: 1}
  - {programs: [units/*], exclude: [units/udiv, units/shift], backends: openfhe-bgv, word_bits: 16, repeats: 1}
  - {programs: [units/*], word_bits: [8, 32], measure: false}
  - programs: [units/*, {program: units/add, adder: ripple}, {program: units/add, adder: prefix}]
    word_bits: 16
    threads: [1, 2, 4, 8, 16, 32, 48]
    measure: false

  # VIP-Bench at its small sizes, at 128 bits. A benchmark on gates has a job to itself, which
  # gives its memory without a second run.
  - programs:
      - vip/hamming-distance
      - vip/dot-product
      - vip/x-gradient
      - vip/*-regression
      - vip/roberts-cross
      - vip/triangle-count
    threads: 2
    repeats: 9
    min_seconds: 0.1
    passes: [counters, memory]
  - {programs: [vip/nr-solver, vip/lda, vip/kepler, vip/mnist-cnn], threads: 2, passes: [counters, memory]}
  - {programs: [vip/eulers-approx], threads: 2, repeats: 1}
  - {programs: [vip/mersenne], threads: 2, repeats: 1}
  - {programs: [vip/bubble-sort], threads: 2, repeats: 1}
  - {programs: [vip/nonlinear-nn], threads: 2, repeats: 1}
  - {programs: [vip/edit-distance], threads: 2, repeats: 1}
  - {programs: [vip/fft-int], threads: 2, repeats: 1}
  - {programs: [vip/parrondo], threads: 2, repeats: 1}
  - {programs: [vip/*], backends: [native, clear, aes], passes: [counters, memory]}

  # Its full sizes: measured where that takes about a minute or less, and all forecast.
  - programs: &vip_full [{program: vip/*, sizes: paper}]
    exclude:
      - vip/eulers-approx
      - vip/mersenne
      - vip/bubble-sort
      - vip/nonlinear-nn
      - vip/edit-distance
      - vip/fft-int
      - vip/parrondo
    threads: 2
    repeats: 1
  - {programs: [{program: vip/edit-distance, sizes: paper}], threads: 2, repeats: 1}
  - {programs: *vip_full, threads: 2, measure: false}
  - {programs: *vip_full, backends: native}

ml: {experiments: ["*"], repeats: 5}
