"""Runs a script in a worker process and relays its host calls."""
