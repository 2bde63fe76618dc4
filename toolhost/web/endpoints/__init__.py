"""What all routes with an API key share: the key check, input and output, errors and their description."""
