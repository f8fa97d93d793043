// Bitwise AND.
// @set r0=-77 r1=5
    and r2, r0, r1
