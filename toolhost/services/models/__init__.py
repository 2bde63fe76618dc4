"""Language models: their records, and one way to talk to any of them."""

from toolhost.services.models.service import Models

__all__ = ["Models"]
