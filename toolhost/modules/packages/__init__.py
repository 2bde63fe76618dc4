"""npm packages: downloaded and bundled once, then stored, so that a run needs neither Node nor a network."""
