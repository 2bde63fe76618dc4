"""The list of tools, the editor with its test bench, versions and imports."""
