"""Recommendations by matrix factorisation."""
