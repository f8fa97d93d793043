description: Programs that test a probed calibration, at parameters that the probe does not have.
repeats: 3
passes: []

sweeps:
  - programs:
      - micro/logistic
      - micro/sign
      - {program: micro/matmul, sizes: [8]}
      - {program: validation/*, sizes: [21, 22, 23]}
    log_n: 14
    depth: 11
    slots: 1024
    threads: [1, 2]
  - {programs: [primitives/bootstrap], log_n: 12, depth: 4, slots: 2048}
