"""What a script serializes and deserializes: its true size, its time, and what stands for it."""
