"""Gymnasium environments, which step on the host."""
