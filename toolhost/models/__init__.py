"""Language models: their records, and one way to talk to any of them."""
