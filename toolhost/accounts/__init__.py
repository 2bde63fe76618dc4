"""Who may come in, and what each may do: admins, API keys and their limits."""
