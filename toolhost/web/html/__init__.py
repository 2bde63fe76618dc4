"""What the panel, the chat page and the account pages share: sessions, forms, errors and transcripts."""
