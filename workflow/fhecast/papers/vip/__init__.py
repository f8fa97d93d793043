"""VIP-Bench, by Biernacki et al."""
