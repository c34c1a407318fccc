"""State-based experts: their training, and the policies that ship."""
