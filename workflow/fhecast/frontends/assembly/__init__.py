"""ARM assembly, for the emulator."""
