// Sorts four words of memory with a network of conditional moves, and so without a branch.
    .data
first:  .word 42
second: .word 7
third:  .word 99
fourth: .word 23

    .text
    ldr   r0, first
    ldr   r1, second
    ldr   r2, third
    ldr   r3, fourth

    cmp   r0, r1
    mov   r4, r0
    movhi r0, r1
    movhi r1, r4

    cmp   r2, r3
    mov   r4, r2
    movhi r2, r3
    movhi r3, r4

    cmp   r0, r2
    mov   r4, r0
    movhi r0, r2
    movhi r2, r4

    cmp   r1, r3
    mov   r4, r1
    movhi r1, r3
    movhi r3, r4

    cmp   r1, r2
    mov   r4, r1
    movhi r1, r2
    movhi r2, r4

    str   r0, first
    str   r1, second
    str   r2, third
    str   r3, fourth
