"""Many runs at once: what to run, where to run it, and how it is going."""
