"""Keeping secrets: the vault, encryption at rest and its keys, and masking."""
