"""Multilayer networks, forward and backward."""
