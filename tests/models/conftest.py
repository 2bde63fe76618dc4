from tests.support.model_servers import either_model, model

__all__ = ["either_model", "model"]
