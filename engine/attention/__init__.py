"""Attention maps, computed on demand from each layer's Q, K and V."""
