"""Rotary and sinusoidal positions."""
