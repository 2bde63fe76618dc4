"""Tables, one module per subject, and the sessions that reach them."""
