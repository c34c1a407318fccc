"""The error that a user can mend, as opposed to a fault in the library."""

from collections.abc import Collection


class UserError(ValueError):
    """Bad input. The message is one line that names the cause and the remedy."""


def require_choice(kind: str, name: str, choices: Collection[str]) -> None:
    if name not in choices:
        raise UserError(f"Unknown {kind} {name!r}. Choose from: {', '.join(choices)}.")
