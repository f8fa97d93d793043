// A shift by a public amount.
// @set r0=-77 r1=5
    lsl r2, r0, #3
