"""Tools: their types, store, runner and run records."""
