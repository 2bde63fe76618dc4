"""Work that nobody waits for: the forum bot, and tools that run on an event or a schedule."""
