"""A user's text, escaped so that it stays text wherever it is shown."""

import re

_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])")
_LATEX = str.maketrans(
    {character: "\\" + character for character in "&%$#_{}"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "[": "{[}",  # after a row's \\, these two would be read as its options
        "*": "{*}",
        "±": r"$\pm$",
    }
)


def printable(text: str) -> str:
    """Escapes what a terminal would obey or hide."""
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in text)


def one_line(text: str) -> str:
    """Puts a space for each line break and control character."""
    return "".join(c if c.isprintable() else " " for c in text)


def escape_markdown(text: str) -> str:
    """One line of Markdown that shows `text`. An underscore inside a word is no markup."""
    return _MARKDOWN.sub(r"\\\g<0>", one_line(text))


def escape_latex(text: str) -> str:
    return one_line(text).translate(_LATEX)


def escape_formula(text: str) -> str:
    """Puts an apostrophe before what a spreadsheet would run as a formula."""
    runs = text.startswith(("\t", "\r")) or text.lstrip().startswith(tuple("=+-@"))
    return "'" + text if runs else text
