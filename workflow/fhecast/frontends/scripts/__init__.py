"""Users' own scripts: what those of every library share, and a folder for each library."""
