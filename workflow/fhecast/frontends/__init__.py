"""The ways in: each folder reads one kind of file, and its `record` declares it."""
