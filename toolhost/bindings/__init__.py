"""The script's globals, one module each: check arguments, call a service, shape the answer."""
