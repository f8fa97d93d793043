description: CryptOracle's whole sweep. It takes many hours, and resumes.
repeats: 5
min_seconds: 0.5

sweeps:
  - programs: &suite
      - primitives/*
      - micro/*
      - {program: micro/matmul, sizes: [8, 16, 64]}
    exclude: &apart [primitives/bootstrap]
    log_n: [13, 14, 15, 16, 17]
    depth: [10, 12, 14, 16, 18, 20]
    slots: 4096
    threads: all
    levels: [top, 4, 1]
    stacks: [micro/logistic]

  - programs: *suite
    exclude: *apart
    security: [128, 192, 256]
    depth: [10, 15, 20]
    slots: 4096
    threads: all

  # The paper's moduli leave a bootstrap in the largest rings less than one digit.
  - programs: [primitives/bootstrap]
    parameters: {scale_bits: 48, first_bits: 52, tolerance: 0.5}
    log_n: [13, 14, 15, 16, 17]
    depth: 10
    slots: 4096
    threads: all

  # Table 5. Our ResNet-20 keeps 14 levels between bootstraps, and our chi-square test packs its SNPs.
  - {programs: [workloads/cifar10], log_n: 16, depth: 5, threads: all}
  - {programs: [workloads/chi-square], log_n: 17, depth: 3, threads: all}
  - {programs: [workloads/resnet20], log_n: 16, threads: all, stacks: [workloads/resnet20]}
  - {programs: [workloads/logreg], security: 128, depth: 14, slots: 65536, threads: all}
  # The smallest ring that holds the records, for machines that the last does not fit.
  - {programs: [workloads/logreg], log_n: 15, threads: all}

  - {programs: [study/*], log_n: 16, threads: all}

  # T2: the other backends' primitives, then every benchmark at every size of its paper.
  - programs: [primitives/*]
    backends: [openfhe-bfv, openfhe-bgv, tenseal-bfv, tenseal-ckks]
    log_n: [12, 13, 14, 15]
    depth: [3, 10, 24]
    slots: 64
    threads: all
    levels: [top, 4, 2, 1, 0]
    min_seconds: 0.05
  - programs:
      - {program: primitives/gate_bootstrap, sizes: [64, 128]}
      - {program: primitives/lookup, sizes: [64, 256]}
    backends: &bootstrapped [openfhe-gates, concrete]
    threads: all
  - programs: [{program: operations/*, keep_levels: true}]
    backends: &packed [openfhe-ckks, openfhe-bfv, openfhe-bgv, tenseal-ckks, tenseal-bfv]
    depth: 10
  - programs: [{program: operations/*, word_bits: 8, keep_levels: true}]
    exclude: [operations/*-real]
    backends: *packed
    depth: 10
  - programs: [{program: operations/*, word_bits: 8}]
    exclude: [operations/*-real, operations/rotate]
    backends: *bootstrapped
  - programs:
      - {program: t2/*, sizes: paper}
      - {program: t2/hamming, sizes: paper, word_bits: 4}
      - {program: tensors/matmul*, sizes: [16]}
      - {program: tensors/euclidean*, sizes: [128]}
    backends: *packed
  # On gates the network takes most of a day, and the paper leaves it out too.
  - programs: [{program: t2/*, sizes: paper}, {program: t2/hamming, sizes: paper, word_bits: 4}]
    exclude: [t2/neural-network]
    backends: *bootstrapped
    repeats: 1
    passes: []
  - {programs: [{program: t2/neural-network, sizes: paper}], backends: *bootstrapped, measure: false}

  # CryptoEmu: every unit and program at every word size, on all the cores that there are.
  - {programs: [gates/*], word_bits: [16, 32]}
  - {programs: [units/*], word_bits: [8, 16, 32], threads: all, repeats: 1, passes: []}
  # Its protocol reveals each branch. The loops also run with theirs hidden.
  - {programs: [emu/*], reveal_branches: true, word_bits: [8, 16, 32], threads: all, repeats: 1, passes: []}
  - {programs: [emu/gcd, emu/fibonacci], word_bits: 8, threads: all, repeats: 1, passes: []}
  - {programs: [emu/*], reveal_branches: true, backends: concrete, threads: all, repeats: 1, passes: []}
  - {programs: [units/*], exclude: [units/udiv], backends: openfhe-bgv, word_bits: 16, repeats: 1}
  - programs: [units/*, {program: units/add, adder: ripple}, {program: units/add, adder: prefix}]
    word_bits: 16
    threads: [1, 2, 4, 8, 16, 32, 48]
    measure: false

  # VIP-Bench: every mode at both sizes. On gates, four full sizes take hours each, and are forecast.
  - {programs: [vip/*], threads: all, repeats: 1}
  - programs: &vip_full [{program: vip/*, sizes: paper}]
    exclude: [vip/eulers-approx, vip/bubble-sort, vip/nonlinear-nn, vip/fft-int]
    threads: all
    repeats: 1
    passes: []
  - {programs: *vip_full, threads: all, measure: false}
  - {programs: [vip/*, {program: vip/*, sizes: paper}], backends: [native, clear, aes]}

ml: {experiments: ["*"], repeats: 5}
