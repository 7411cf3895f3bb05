"""Errors meant for users. Each names the cause and the cure, and is printed without a traceback."""

from collections.abc import Collection


class MvgcError(Exception):
    """Base of the errors that are not bugs."""


class InputError(MvgcError, ValueError):
    """The data or the settings cannot be used as they are."""


class DivergedError(MvgcError, FloatingPointError):
    """Training reached a value that is not finite."""


def require(condition: object, message: str) -> None:
    if not condition:
        raise InputError(message)


def require_choice(what: str, value: object, choices: Collection[str]) -> None:
    require(value in list(choices), f"Unknown {what} {value!r}. Choose from: {', '.join(choices)}.")


def require_counts(minimum: int, **settings: object) -> None:
    for name, value in settings.items():
        whole = hasattr(value, "__index__") and not isinstance(value, bool)
        require(
            whole and value >= minimum,  # type: ignore[operator]
            f"{name} must be a whole number of at least {minimum}, not {value!r}.",
        )


def require_between(low: float, high: float, **settings: object) -> None:
    for name, value in settings.items():
        require(
            hasattr(value, "__float__") and low <= value <= high,  # type: ignore[operator]
            f"{name} must be a number from {low:g} to {high:g}, not {value!r}.",
        )
