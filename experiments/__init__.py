"""The commands: `python -m experiments.<command>`, or `semail <command>` once installed."""
