"""`make bench`: toolhost and its peers side by side. docs/performance.md has the method and the figures."""
