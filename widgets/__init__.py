"""Everything that is drawn: shared parts, and one folder of panels per lab."""
