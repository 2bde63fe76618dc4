"""One type system: it gives models their JSON Schema, converts arguments and checks results."""
