"""Documents attached to tools, and search over them."""

from toolhost.services.index.service import Index
from toolhost.services.index.values import Document, EmbeddingModel, Hit

__all__ = ["Document", "EmbeddingModel", "Hit", "Index"]
