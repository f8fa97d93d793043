"""BFV and BGV: exact arithmetic modulo a prime."""
