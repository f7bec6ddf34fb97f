"""Panels of the graph lab."""
