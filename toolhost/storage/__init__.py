"""What a tool keeps between runs."""
