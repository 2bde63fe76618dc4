"""Members, their groups, and the providers that they sign in through."""
