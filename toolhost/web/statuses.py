"""The HTTP status of each of our errors, for the API and the panel alike."""

from toolhost import errors

_STATUSES: dict[type[errors.ToolhostError], int] = {
    errors.InvalidError: 422,
    errors.LimitError: 422,
    errors.SecretError: 422,
    errors.BlockedError: 422,
    errors.UnauthenticatedError: 401,
    errors.RateLimitedError: 429,
    errors.BudgetError: 429,
    errors.DeniedError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.ModelError: 502,
    errors.ForumError: 502,
    errors.HttpError: 502,
    errors.ConnectionFailedError: 502,
    errors.BusyError: 503,
    errors.UnavailableError: 503,
}
# A turn's error is a ModelError with the code of its cause. A model's secret is no fault of the request.
_OF_TURNS = {kind.code: status for kind, status in _STATUSES.items() if kind is not errors.SecretError}


def status_of(error: errors.ToolhostError) -> int:
    if isinstance(error, errors.ModelError):
        return _OF_TURNS.get(error.code, _STATUSES[errors.ModelError])
    return next((_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES), 500)
