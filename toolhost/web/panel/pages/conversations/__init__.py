"""Conversations from every source, and the chat that streams into them."""
