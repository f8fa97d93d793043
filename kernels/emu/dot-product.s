// The dot product of two vectors of four words in memory. It ends in r0.
    .data
u0: .word 3
u1: .word 1
u2: .word 4
u3: .word 1
v0: .word 5
v1: .word 9
v2: .word 2
v3: .word 6

    .text
    ldr r1, u0
    ldr r2, v0
    mul r0, r1, r2
    ldr r1, u1
    ldr r2, v1
    mla r0, r1, r2, r0
    ldr r1, u2
    ldr r2, v2
    mla r0, r1, r2, r0
    ldr r1, u3
    ldr r2, v3
    mla r0, r1, r2, r0
