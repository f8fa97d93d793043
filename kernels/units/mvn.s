// Bitwise NOT.
// @set r0=-77 r1=5
    mvn r2, r0
