"""Microsoft SEAL, through TenSEAL."""
