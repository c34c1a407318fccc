"""Simulated tasks, their renderer and their backgrounds."""
