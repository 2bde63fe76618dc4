"""The providers that people sign in through: OpenID Connect, and the connected forum's DiscourseConnect."""
