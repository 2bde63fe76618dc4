"""The list of personas, their editor and their versions."""
