"""The embeddings lab's panels."""
