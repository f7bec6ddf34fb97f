"""Themes, icons and samples."""
