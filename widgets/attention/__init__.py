"""Panels of the attention lab."""
