"""Import and export in Discourse's format."""
