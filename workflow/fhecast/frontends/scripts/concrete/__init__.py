"""Scripts written against Concrete."""
