"""Panels of the rope lab."""
