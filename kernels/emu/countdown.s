// CryptoEmu's loop, in that paper's spelling: count down from 42, a public number.
    MOV R0 R0 42
Loop_label:
    SUBS R0 R0 1
    B_NE Loop_label
