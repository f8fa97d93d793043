// The Fibonacci number whose index is in r0. It ends in r1.
// @set r0=10
// @bound 20
    mov  r1, #0
    mov  r2, #1
    cmp  r0, #0
    beq  done
next:
    add  r3, r1, r2
    mov  r1, r2
    mov  r2, r3
    subs r0, r0, #1
    bne  next
done:
