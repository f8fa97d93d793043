"""Seeded openfhe-python scripts, their real outcomes, and how `predict` judges them."""
