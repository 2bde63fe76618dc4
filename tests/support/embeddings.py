"""An embeddings endpoint on loopback that knows a few synonyms and, like a real model, blurs numbers."""

import re
import zlib

from toolhost.documents import EmbeddingModel

SYNONYMS = {"automobile": "car", "reimbursement": "refund", "kitten": "cat"}


def vector_of(text, length):
    vector = [0.01] * length
    for word in re.findall(r"[a-z]{3,}", text.lower()):
        code = zlib.crc32(SYNONYMS.get(word, word).encode())
        vector[code % length] += 1
        vector[code // length % length] -= 1
    return vector


def embeddings(request, length=384):
    items = [
        {"index": n, "embedding": vector_of(text, length)} for n, text in enumerate(request.json["input"])
    ]
    return {"data": items[::-1]}


def use_model(index, model):
    index.use_embedding_model(index.try_embedding_model(model))


def use_endpoint(index, web_server, answer=embeddings, name="words", secret=None):
    web_server.on(f"/{name}/embeddings", answer)
    use_model(index, EmbeddingModel(name=name, base_url=f"{web_server.url}/{name}", secret=secret))


def attach(index, tool_id, filename, text):
    index.add(tool_id, filename, text.encode())
    return index.wait(tool_id, filename)
