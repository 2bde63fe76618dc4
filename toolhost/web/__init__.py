"""Everything served over HTTP, on one port."""
