parameters: {log_n: 15, depth: 8}
operations:
  - {operation: mult, count: 5, level: 3}
  - {operation: CKKS_Mult_Plaintext, count: 40}
  - {operation: chebyshev_function, count: 1, degree: 27}
