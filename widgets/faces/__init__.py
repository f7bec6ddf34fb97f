"""Panels of the faces lab."""
