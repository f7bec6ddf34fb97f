"""The network lab's panels."""
