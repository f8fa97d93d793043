"""The readers of users' text, documents and tables."""
