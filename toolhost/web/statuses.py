"""The HTTP status of each of our errors, for the API and the panel alike."""

from toolhost import errors

_STATUSES: dict[type[errors.ToolhostError], int] = {
    errors.InvalidError: 422,
    errors.LimitError: 422,
    errors.SecretError: 422,
    errors.BlockedError: 422,
    errors.UnauthenticatedError: 401,
    errors.RateLimitedError: 429,
    errors.DeniedError: 403,
    errors.NotFoundError: 404,
    errors.ConflictError: 409,
    errors.ModelError: 502,
    errors.ForumError: 502,
    errors.HttpError: 502,
    errors.BusyError: 503,
    errors.UnavailableError: 503,
}


def status_of(error: errors.ToolhostError) -> int:
    return next((_STATUSES[kind] for kind in type(error).__mro__ if kind in _STATUSES), 500)
