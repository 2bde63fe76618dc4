"""/openapi.json, also as a page to read. The page has no script, and nothing from another host."""

import json
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from flask import Blueprint, Response, render_template
from markdown_it import MarkdownIt
from markupsafe import Markup

from toolhost.web.endpoints.description import SCHEMAS, Json, describe
from toolhost.web.endpoints.resource import Resource

_POLICY = "default-src 'none'; style-src 'self'; img-src 'self'; frame-ancestors 'none'"
_BOUNDS = {
    "maximum": "at most {}",
    "maxLength": "at most {} characters",
    "maxItems": "at most {} items",
}
_markdown = MarkdownIt("zero").enable("backticks")


@dataclass(frozen=True)
class Route:
    method: str
    path: str
    entry: Json


def docs_blueprint(resources: Sequence[Resource]) -> Blueprint:
    blueprint = Blueprint("api_docs", __name__)
    document = cache(lambda: describe(resources))

    @blueprint.get("/openapi.json")
    def description() -> Json:
        return document()

    @blueprint.get("/api/docs")
    def page() -> Response:
        html = render_template(
            "api/docs.html",
            document=document(),
            sections=_sections(document()),
            type_of=_type_of,
            facts_of=_facts_of,
            prose=lambda text: Markup(_markdown.renderInline(text or "")),
        )
        return Response(html, headers={"Content-Security-Policy": _POLICY})

    @blueprint.get("/api/docs.css")
    def style_sheet() -> Response:
        return Response(render_template("api/docs.css"), mimetype="text/css")

    return blueprint


def _sections(document: Json) -> dict[str, list[Route]]:
    sections = defaultdict(list, {tag["name"]: [] for tag in document["tags"]})
    for path, methods in sorted(document["paths"].items()):
        for method, entry in methods.items():
            sections[entry.get("tags", ["Other"])[0]].append(Route(method.upper(), path, entry))
    return sections


def _type_of(schema: Json) -> Markup:
    if "$ref" in schema:
        return Markup('<a href="#type-{0}">{0}</a>').format(schema["$ref"].removeprefix(SCHEMAS))
    if choices := schema.get("anyOf") or schema.get("oneOf"):
        return Markup(" | ").join(map(_type_of, choices))
    if "enum" in schema or "const" in schema:
        return Markup(" | ").join(map(json.dumps, schema.get("enum") or [schema["const"]]))
    if schema.get("type") == "array":
        return Markup("[{}]").format(
            Markup(", ").join(map(_type_of, schema.get("prefixItems") or [schema.get("items", {})]))
        )
    if isinstance(values := schema.get("additionalProperties"), dict):
        return Markup("{{string: {}}}").format(_type_of(values))
    return Markup.escape(schema.get("format") or schema.get("type", "any"))


def _facts_of(schema: Json) -> str:
    facts = [wording.format(f"{schema[name]:,.0f}") for name, wording in _BOUNDS.items() if name in schema]
    default = schema.get("default")
    if isinstance(default, bool | int) or (default and not isinstance(default, dict)):
        facts.append(f"default {json.dumps(default)}")
    return ", ".join(facts)
