"""Helpers for work on toolhost. They are not part of the package."""
