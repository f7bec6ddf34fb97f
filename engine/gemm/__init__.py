"""The matrix product, animated and measured."""
