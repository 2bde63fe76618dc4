from toolhost.bindings.function import Effect, host_function
from toolhost.bindings.scope import RunScope
from toolhost.errors import LimitError


@host_function("chain.setCustomRaw", Effect.LOCAL)
def set_custom_raw(scope: RunScope, raw: str | float | None = None) -> None:
    _keep(scope, raw)


@host_function("chain.streamCustomRaw", Effect.LOCAL)
def stream_custom_raw(scope: RunScope, raw: str | float | None = None) -> None:
    _keep(scope, raw)
    if scope.turn.on_custom_raw and scope.custom_raw:
        scope.turn.on_custom_raw(scope.masker.mask_text(scope.custom_raw))


def _keep(scope: RunScope, raw: str | float | None) -> None:
    text = "" if raw is None else raw if isinstance(raw, str) else repr(raw).removesuffix(".0")
    if len(text) > scope.limits.result_bytes:
        raise LimitError(f"The custom raw text is longer than {scope.limits.result_bytes:,} characters.")
    scope.custom_raw = text if text.strip() else None
