"""Eigenscope against its peers, in one run: `scripts/benchmark`."""
