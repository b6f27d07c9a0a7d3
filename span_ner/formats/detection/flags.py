"""Options as a user would type them, for the advice in an error."""

import shlex


def flags(**options: object) -> str:
    """`--text-field 'Full text' --ends inclusive`, less the options that are None."""
    given = {name: str(value) for name, value in options.items() if value is not None}
    return " ".join(f"--{name.replace('_', '-')} {_typed(value)}" for name, value in given.items())


def _typed(value: str) -> str:
    return value if value.isalnum() else shlex.quote(value)
