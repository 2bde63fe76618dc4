"""Tools and runs in MCP's shapes."""

import json
import re
from base64 import b64encode
from collections.abc import Iterator

from mcp import types

from toolhost.context import Context
from toolhost.errors import ToolhostError
from toolhost.personas.results import result_text
from toolhost.tools.code import code_report
from toolhost.tools.run import Run
from toolhost.tools.signature import ToolSignature
from toolhost.tools.spec import ToolSpec
from toolhost.tools.types.schema import Schema
from toolhost.uploads import Uploads
from toolhost.uploads.images import image_within

# Structured content must be an object, so any other output goes under this key.
RESULT_KEY = "result"
MAX_IMAGES = 10
IMAGE_PIXELS = 1_000_000
# As base64 this leaves a megabyte of the 5 MiB that Discourse reads of a response.
IMAGES_BYTES = 3_100_000
_IMAGE_UPLOAD = re.compile(r"upload://[0-9a-z]+\.(?:png|jpe?g|gif|webp|avif|bmp)\b", re.IGNORECASE)


def listing_of(spec: ToolSignature) -> types.Tool:
    return types.Tool(
        name=spec.model_name,
        title=spec.name,
        description=spec.description_for_model,
        input_schema=spec.input_schema(),
        output_schema=_as_object(spec.output_schema()),
        annotations=_annotations(spec) if isinstance(spec, ToolSpec) else None,
    )


def _annotations(spec: ToolSpec) -> types.ToolAnnotations:
    """No setting says that a tool only adds, so none is called harmless on a guess."""
    is_guarded = spec.requires_approval or bool(spec.grants)
    destructive = False if spec.read_only else True if is_guarded else None
    return types.ToolAnnotations(read_only_hint=spec.read_only, destructive_hint=destructive)


def call_result(spec: ToolSignature, run: Run, uploads: Uploads, context: Context) -> types.CallToolResult:
    texts = [result_text(run), *([run.custom_raw] if run.custom_raw else [])]
    content: list[types.ContentBlock] = [types.TextContent(text=text) for text in texts]
    if run.error:
        return types.CallToolResult(content=content, is_error=True)
    declared = spec.output_schema()
    is_object = declared.get("type") == "object" if declared else isinstance(run.output, dict)
    return types.CallToolResult(
        content=[*content, *_images(_IMAGE_UPLOAD.findall("\n".join(texts)), uploads, context)],
        structured_content=run.output if is_object else {RESULT_KEY: run.output},
    )


def code_result(run: Run, uploads: Uploads, context: Context) -> types.CallToolResult:
    """Only an image that a tool gave the code is attached, since the code itself may read no upload."""
    text = result_text(run)
    shown = _IMAGE_UPLOAD.findall(text)
    if shown:
        answers = [call.result for call in run.recording.calls] if run.recording else []
        given = set(_IMAGE_UPLOAD.findall(json.dumps(answers)))
        shown = [short_url for short_url in shown if short_url in given]
    return types.CallToolResult(
        content=[types.TextContent(text=text), *_images(shown, uploads, context)],
        structured_content=code_report(run),
        is_error=bool(run.error),
    )


def _as_object(schema: Schema | None) -> Schema | None:
    if schema is None or schema.get("type") == "object":
        return schema
    # References start at the root, so the definitions stay there.
    definitions = {"$defs": schema.pop("$defs")} if "$defs" in schema else {}
    return {"type": "object", "properties": {RESULT_KEY: schema}, "required": [RESULT_KEY], **definitions}


def _images(
    short_urls: list[str], uploads: Uploads, context: Context
) -> Iterator[types.ImageContent | types.TextContent]:
    room = IMAGES_BYTES
    for short_url in list(dict.fromkeys(short_urls))[:MAX_IMAGES]:
        try:
            data = uploads.read(short_url, context)
            image = image_within(data, IMAGE_PIXELS) if data else None
        except ToolhostError as error:
            yield types.TextContent(text=f"{short_url} is not attached. {error}")
            continue
        if image and len(image.data) > room:
            yield types.TextContent(text=f"{short_url} is not attached. The answer would be too large.")
        elif image:
            room -= len(image.data)
            yield types.ImageContent(data=b64encode(image.data).decode(), mime_type=image.media_type)
