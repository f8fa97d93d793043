// The unsigned multiplier, to twice the word size.
// @set r0=-77 r1=5
    umull r2, r3, r0, r1
