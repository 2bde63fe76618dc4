"""The forum in our own database."""
