"""Personas: the agent loop and its conversations."""
