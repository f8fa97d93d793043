// The greatest common divisor of r0 and r1, both above zero, by subtraction. It ends in r0.
// @set r0=84 r1=36
// @bound 16
again:
    cmp   r0, r1
    subhi r0, r0, r1
    sublo r1, r1, r0
    bne   again
