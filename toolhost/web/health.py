"""What load balancers and Prometheus ask."""

import hmac

from flask import Blueprint, Response, request
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from toolhost.operations.node import Node
from toolhost.web.endpoints.access import admit


def health_blueprint(node: Node | None) -> Blueprint:
    """An app that runs inside another program has no node, and can only say that it is alive."""
    blueprint = Blueprint("health", __name__)

    @blueprint.get("/healthz")
    def healthz() -> dict[str, str]:
        return {"status": "ok"}

    if node is None:
        return blueprint

    @blueprint.get("/readyz")
    def readyz() -> tuple[dict[str, object], int]:
        checks = node.checks()
        is_ready = set(checks.values()) == {"ok"}
        return {"status": "ok" if is_ready else "unavailable", "checks": checks}, 200 if is_ready else 503

    @blueprint.get("/metrics")
    def metrics() -> Response:
        key = node.host.settings.metrics_key
        given = request.headers.get("Authorization", "").partition(" ")[2]
        if not (key and hmac.compare_digest(given.encode(), key.get_secret_value().encode())):
            admit("admin")
        return Response(generate_latest(node), content_type=CONTENT_TYPE_PLAIN_0_0_4)

    return blueprint
