"""CryptoEmu, by Gong and Negrut."""
