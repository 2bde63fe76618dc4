from tests.support.community import built_in
from tests.support.model_servers import either_model, model

__all__ = ["built_in", "either_model", "model"]
