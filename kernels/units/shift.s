// The shifter, by an encrypted amount.
// @set r0=-77 r1=5
    lsl r2, r0, r1
