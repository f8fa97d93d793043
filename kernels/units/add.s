// The adder.
// @set r0=-77 r1=5
    add r2, r0, r1
