// Bitwise XOR.
// @set r0=-77 r1=5
    eor r2, r0, r1
