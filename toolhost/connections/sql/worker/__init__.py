"""The process that holds one connection. It imports only its driver, to stay small."""
