"""Model, view and projection: a mesh's way from its own coordinates to the screen."""
