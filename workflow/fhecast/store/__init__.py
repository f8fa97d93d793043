"""The stored formats, and tidy tables made from them."""
