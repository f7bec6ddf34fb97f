"""The ratings lab's panels."""
