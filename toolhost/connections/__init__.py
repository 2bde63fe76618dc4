"""Connections: outside services that a tool uses without ever holding their credentials."""
