"""Connections that add a credential to a script's requests."""
