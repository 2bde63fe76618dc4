"""Pages for admins and members alike: signing in, one's own account, and the guard for other such pages."""
