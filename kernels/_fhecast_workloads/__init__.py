"""The networks of `workloads/*` and `vip/mnist-cnn` in plain numpy, and the readers of their data.

Every kernel can import from this folder's parent, so the name is one that no user's module has.
"""
