"""Documents attached to tools, and search over them."""

from toolhost.documents.service import Index
from toolhost.documents.values import Document, EmbeddingModel, Hit

__all__ = ["Document", "EmbeddingModel", "Hit", "Index"]
