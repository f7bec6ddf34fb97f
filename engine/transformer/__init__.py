"""Runs a transformer and keeps what its attention layers were given."""
