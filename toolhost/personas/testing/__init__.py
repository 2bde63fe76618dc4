"""Persona tests: a real model answers a kept conversation, while its tools answer from recordings."""
