"""A toy library of gates, whose worker is written in Go. It is insecure."""
