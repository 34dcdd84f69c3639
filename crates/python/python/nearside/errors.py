"""What can go wrong. Each class is an `Error`."""

from . import contracts as c

__all__ = [
    "AuthError",
    "ConfigError",
    "DocumentError",
    "Error",
    "InputTooLongError",
    "InvalidRequestError",
    "MissingFieldError",
    "NoRouteError",
    "OutputMismatchError",
    "RateLimitedError",
    "RunError",
    "TimedOutError",
]


class Error(Exception):
    """Any error of Nearside's."""


class ConfigError(Error):
    """The configuration is wrong. The message has its file and line."""


class DocumentError(Error):
    """A file can't be read, or has no text. The message names it."""


class RunError(Error):
    """A request was refused, or its run failed."""

    wire: c.IndeRunError
    """The whole error, as the contract has it."""
    details: c.ErrorDetails
    """Its details."""

    def __init__(self, wire: c.IndeRunError) -> None:
        super().__init__(wire)
        self.wire = wire
        self.details = c.ErrorDetails.from_value(wire.details or {})

    def __str__(self) -> str:
        return f"{self.wire.provider_id}: {self.wire.message}" if self.wire.provider_id else self.wire.message

    @property
    def error_class(self) -> c.ErrorClass:
        """The broad kind of the failure."""
        return self.wire.error_class

    @property
    def code(self) -> c.ErrorCode | c.FailureCode | None:
        """The finer cause, where there is one."""
        return self.details.code or self.details.failure_code

    @property
    def reasons(self) -> dict[str, list[c.RejectionReason]]:
        """Why routing ruled each provider out, by its id, if that left none."""
        return {it.provider_id: it.reasons for it in self.details.rejected_providers or []}

    @property
    def attempts(self) -> list[c.FailedAttempt]:
        """Each provider that was tried, and why it failed."""
        return self.details.attempts or []

    @property
    def provenance(self) -> c.ExecutionProvenance | None:
        """Where the request went. `None` if it never reached routing."""
        return self.wire.provenance

    @property
    def retryable(self) -> bool:
        """Whether the same request could succeed later."""
        return bool(self.wire.retryable)


class InvalidRequestError(RunError, ValueError):
    """The request is at fault. `details.validation_issues` says where."""


class NoRouteError(RunError):
    """No provider may or can serve the request. `reasons` has each one's."""


class InputTooLongError(RunError):
    """The input is more than the model takes."""


class MissingFieldError(RunError):
    """The text does not give a field that the type requires."""


class OutputMismatchError(RunError):
    """The answer does not fit its type or its tools."""


class AuthError(RunError):
    """A provider's key is missing, or was refused."""


class RateLimitedError(RunError):
    """A provider has all the work that it takes. `wire.retry_after_ms` may say for how long."""


class TimedOutError(RunError, TimeoutError):
    """No output began within the time limit."""


_CLASSES: dict[c.ErrorCode | c.ErrorClass | None, type[RunError]] = {
    "invalid_request": InvalidRequestError,
    "input_too_long": InputTooLongError,
    "missing_field": MissingFieldError,
    "output_mismatch": OutputMismatchError,
    "AuthError": AuthError,
    "RateLimited": RateLimitedError,
    "Timeout": TimedOutError,
}


def from_json(document: str) -> RunError:
    """The exception for an error document of the contract."""
    error = RunError(c.IndeRunError.from_json(document))
    if error.details.failure_code:
        return NoRouteError(error.wire)
    return (_CLASSES.get(error.details.code) or _CLASSES.get(error.error_class, RunError))(error.wire)


def coded(code: c.ErrorCode, message: str, provenance: c.ExecutionProvenance | None = None) -> RunError:
    """The exception for a fault that only shows in Python."""
    wire = c.IndeRunError(error_class="Internal", message=message, details={"code": code}, provenance=provenance)
    return from_json(wire.to_json())


def invalid(error: c.DecodeError) -> RunError:
    """The exception for a request that breaks the contract."""
    issue: c.Json = {"path": error.pointer, "message": error.reason}
    details: dict[str, c.Json] = {"code": "invalid_request", "validationIssues": [issue]}
    return InvalidRequestError(c.IndeRunError(error_class="Internal", message=f"invalid request: {error}", details=details))
