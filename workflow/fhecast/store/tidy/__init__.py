"""Runs as tidy tables: the columns, the tables, and their CSV."""
