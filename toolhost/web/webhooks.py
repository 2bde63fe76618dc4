"""Where a Discourse site delivers its webhook. The signature stands in for a key."""

from flask import Blueprint, Response, request

from toolhost.forum.site import WEBHOOK_PATH
from toolhost.limits import MB
from toolhost.web.current import current_host
from toolhost.web.endpoints.resource import json_response

MAX_BODY_BYTES = 4 * MB

webhooks_blueprint = Blueprint("webhooks", __name__)


@webhooks_blueprint.post(WEBHOOK_PATH)
def discourse() -> Response:
    request.max_content_length = MAX_BODY_BYTES
    event_name = request.headers.get("X-Discourse-Event", "")
    signature = request.headers.get("X-Discourse-Event-Signature", "")
    return json_response(
        current_host().automations.webhook.receive(event_name, request.get_data(), signature)
    )
