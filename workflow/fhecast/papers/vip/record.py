"""What the layers below know of VIP-Bench."""

from fhecast.store.papers import Paper

SUITE = "vip"
PAPER = Paper(held_out_suite=SUITE)
