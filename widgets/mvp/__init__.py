"""Panels of the mvp lab."""
