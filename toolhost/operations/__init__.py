"""Keeping a site in service: background work, retention, backups, metrics and logs."""
