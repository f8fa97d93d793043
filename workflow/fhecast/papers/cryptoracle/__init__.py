"""CryptOracle, by Brynds et al."""
