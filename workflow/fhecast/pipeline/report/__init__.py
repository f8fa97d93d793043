"""From executed notebooks to the book, and from a run to the shipped reference."""
