"""The error that a user can mend."""


class UserError(ValueError):
    """A mistake in a file, a config or a flag. Commands print it without a traceback.

    The message names the file, the place, the cause and the mend.
    """


class ForeignModelError(UserError):
    """An AllenNLP model that is not span_ner's. AllenNLP's own commands can still run it."""
