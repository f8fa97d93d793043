"""An ARM subset on encrypted registers, after CryptoEmu."""
