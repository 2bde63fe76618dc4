"""An ONNX embedding model in this process."""

import json
import os
import re
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from pathlib import Path
from threading import Lock
from typing import TypeVar

import numpy as np

from toolhost.documents.vectors import Vectors, unit_length
from toolhost.errors import ModelError, UnavailableError
from toolhost.lazy import built_once
from toolhost.text import clip

# ONNX Runtime otherwise reports to Microsoft. It reads this as it loads.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

Result = TypeVar("Result")

MODEL_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model_quantized.onnx", "model.onnx")
POOLING_FILE = "1_Pooling/config.json"
SETTINGS_FILES = ("config.json", "tokenizer.json", "tokenizer_config.json", "special_tokens_map.json")
# What the default model's makers cut a text to. A longer one is read in parts, which are averaged.
WINDOW_TOKENS = 256
THREADS = min(4, os.cpu_count() or 1)
_registering = Lock()
_WRAPPED_LINE = re.compile(r"(?<=\S) *\n *(?=[a-z])")


class LocalModel:
    def __init__(self, name: str) -> None:
        self._name = name
        self._threads = ThreadPoolExecutor(THREADS, "embedding")

    def embed(self, texts: Sequence[str], seconds: float) -> list[Vectors]:
        deadline = time.monotonic() + seconds
        if "_model" not in vars(self):
            self._wait_for(self._start(lambda: self._model), deadline)
        if len(texts) == 1:
            # A query does not wait in line behind a document.
            return [self._model.embed(texts[0])]
        results = [self._start(partial(self._model.embed, text)) for text in texts]
        return [self._wait_for(result, deadline) for result in results]

    def is_at_hand(self) -> bool:
        return "_model" in vars(self) or Path(self._name).is_absolute() or _cached(self._name) is not None

    def close(self) -> None:
        self._threads.shutdown(wait=False)

    @built_once
    def _model(self) -> "_Loaded":
        try:
            return _Loaded(_folder_of(self._name))
        # The hub's client, the tokenizer and ONNX Runtime share no narrower class.
        except Exception as error:
            reason = clip(" ".join(str(error).split()), 300).rstrip(".")
            raise ModelError(
                f"The embedding model {self._name} cannot be loaded: {reason}. "
                "To use a folder or an endpoint instead, see the Models page, or "
                "`toolhost docs embeddings --help`."
            ) from error

    def _start(self, work: Callable[[], Result]) -> Future[Result]:
        try:
            return self._threads.submit(work)
        except RuntimeError:
            # No fault of the document, so its job is left for the next worker.
            raise UnavailableError("This process is shutting down.") from None

    def _wait_for(self, result: Future[Result], deadline: float) -> Result:
        try:
            return result.result(deadline - time.monotonic())
        except TimeoutError:
            raise ModelError(f"The embedding model {self._name} did not answer in time.") from None


class _Loaded:
    def __init__(self, folder: Path) -> None:
        from fastembed import TextEmbedding
        from fastembed.common.model_description import ModelSource, PoolingType
        from semantic_text_splitter import TextSplitter
        from tokenizers import Tokenizer

        pooling_file = folder / POOLING_FILE
        pooling = json.loads(pooling_file.read_bytes()) if pooling_file.exists() else {}
        name = f"toolhost:{folder}"
        with _registering:
            if all(known["model"] != name for known in TextEmbedding.list_supported_models()):
                TextEmbedding.add_custom_model(
                    name,
                    pooling=PoolingType.CLS if pooling.get("pooling_mode_cls_token") else PoolingType.MEAN,
                    normalization=True,
                    sources=ModelSource(hf=name),
                    dim=0,
                    model_file=_model_file(folder) or MODEL_FILES[0],
                )
        # Texts run side by side instead. The runtime's own threads spin, which slows the search after them.
        self._model = TextEmbedding(name, str(folder), threads=1, specific_model_path=str(folder))
        tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        most = json.loads((folder / "tokenizer_config.json").read_bytes()).get("model_max_length")
        window = min(WINDOW_TOKENS, int(most or WINDOW_TOKENS))
        self._splitter = TextSplitter.from_callback(
            lambda text: len(tokenizer.encode(text, padding=None, truncation=None).ids), window
        )

    def embed(self, text: str) -> Vectors:
        # The splitter would rather cut at the end of a line than at the end of a sentence.
        windows = self._splitter.chunks(_WRAPPED_LINE.sub(" ", text)) or [text]
        # One at a time, as a quantised model's result depends on the rest of its batch.
        vectors = [unit_length(vector) for vector in self._model.embed(windows, batch_size=1)]
        return unit_length(np.average(vectors, axis=0, weights=[len(window) for window in windows]))


def _folder_of(name: str) -> Path:
    if not Path(name).is_absolute():
        return _cached(name) or _downloaded(name)
    if _model_file(Path(name)) is None:
        raise FileNotFoundError(f"The folder has none of {', '.join(MODEL_FILES)}.")
    return Path(name)


def _cached(name: str) -> Path | None:
    """Hugging Face's cache is in the user's cache folder. Once the model is there, nothing is asked."""
    from huggingface_hub import try_to_load_from_cache

    for file in MODEL_FILES:
        if isinstance(cached := try_to_load_from_cache(name, file), str):
            folder = Path(cached.removesuffix(file))
            if (folder / "tokenizer.json").exists():
                return folder
    return None


def _downloaded(name: str) -> Path:
    from huggingface_hub import hf_hub_download, list_repo_files

    offered = list_repo_files(name)
    model_file = next((file for file in MODEL_FILES if file in offered), None)
    if model_file is None:
        raise FileNotFoundError(f"It has none of {', '.join(MODEL_FILES)}.")
    # The model comes last, so that a cache which has it has the rest.
    for file in (*SETTINGS_FILES, POOLING_FILE):
        if file in offered:
            hf_hub_download(name, file)
    return Path(hf_hub_download(name, model_file).removesuffix(model_file))


def _model_file(folder: Path) -> str | None:
    return next((file for file in MODEL_FILES if (folder / file).is_file()), None)
