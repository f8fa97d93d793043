// Bitwise OR.
// @set r0=-77 r1=5
    orr r2, r0, r1
