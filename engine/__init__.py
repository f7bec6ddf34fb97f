"""The maths, in torch, and the readers that feed it. Nothing here needs a window."""
