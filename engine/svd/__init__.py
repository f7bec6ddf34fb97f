"""The singular value decomposition, of any matrix and of changes to a model."""
