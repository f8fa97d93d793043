// The subtractor.
// @set r0=-77 r1=5
    sub r2, r0, r1
