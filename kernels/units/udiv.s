// The unsigned divider.
// @set r0=-77 r1=5
    udiv r2, r0, r1
