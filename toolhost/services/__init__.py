"""What bindings and personas are built on."""
