"""Tries the routes that we rely on against the connected site, and says what differs from what we expect."""
