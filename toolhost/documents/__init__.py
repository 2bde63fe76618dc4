"""Documents attached to tools and personas, and search over them."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from toolhost.documents.service import Index
    from toolhost.documents.values import Document, EmbeddingModel, Hit

__all__ = ["Document", "EmbeddingModel", "Hit", "Index"]


def __getattr__(name: str) -> object:
    """On first use, because the process that converts a file imports this package too."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(f"{__name__}.{'service' if name == 'Index' else 'values'}"), name)
