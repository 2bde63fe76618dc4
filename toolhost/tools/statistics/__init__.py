"""The volume, errors and latency of runs over time."""
