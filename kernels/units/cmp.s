// A comparison, with all four flags.
// @set r0=-77 r1=5
    cmp r0, r1
