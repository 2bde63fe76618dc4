"""Conversations from every interface, and the chat that streams into them."""
