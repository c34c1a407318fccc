"""Timings of what users call. Each runs in a process of its own."""
