"""What model requests take: on whose account, at what price, and within which budgets."""
