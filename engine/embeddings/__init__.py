"""Embeddings and tables."""
