"""The matrix lab's panels."""
