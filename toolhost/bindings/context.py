from toolhost.bindings.function import Effect, host_function
from toolhost.bindings.scope import RunScope


@host_function("context._get", Effect.READ)
def get(scope: RunScope) -> dict[str, object]:
    site = scope.services.site.get()
    of_site = {"site_url": site.url, "site_title": site.title, "site_description": site.description}
    given = scope.context.model_dump(mode="json")
    ours = {
        "caller": scope.caller.on_behalf_of(scope.context),
        "attachments": [file.attachment for file in scope.turn.files],
    }
    for key in ours:
        if key in given:
            scope.log("warn", f"The `{key}` that was given in the context is ignored: toolhost sets it.")
    given |= ours
    return given | {key: value for key, value in of_site.items() if given[key] is None}
