"""The forms that a program takes on its way to a library. Python 3.10 and numpy only."""
