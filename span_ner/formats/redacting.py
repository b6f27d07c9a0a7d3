"""The flags of redaction, and the `Redactor` that they and their files describe."""

import argparse
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, fields
from pathlib import Path

from span_ner.errors import UserError
from span_ner.formats.cleaning import new_label
from span_ner.formats.shared.notes import places_only
from span_ner.formats.shared.options import ReadOptions
from span_ner.formats.terms.lists import read_kept, read_pairs
from span_ner.redaction.placeholders import STYLES
from span_ner.redaction.redactor import Redactor


@dataclass(frozen=True)
class RedactionFlags:
    """Each field is a flag, or None if that was not given. `keep` names files."""

    redact_labels: tuple[str, ...] | None = None
    keep: tuple[str, ...] | None = None
    keep_fields: tuple[str, ...] | None = None
    placeholders: str | None = None

    @classmethod
    def from_arguments(cls, args: argparse.Namespace, missing: str | None) -> "RedactionFlags":
        """`missing` is the flag that turns redaction on, if it was not given."""
        given = {field.name: getattr(args, field.name, None) for field in fields(cls)}
        for name, value in given.items():
            if missing and value is not None:
                raise UserError(f"--{name.replace('_', '-')} belongs to {missing}. Add that flag.")
        if given["redact_labels"] is not None and args.flat:
            raise UserError(
                "--flat would drop inner entities before they are redacted. Leave it out."
            )
        flags = cls(
            split_names(given["redact_labels"]),
            given["keep"] and tuple(given["keep"]),
            split_names(given["keep_fields"]),
            given["placeholders"],
        )
        Redactor(flags.redact_labels, keep_fields=flags.keep_fields or ())  # before any work
        return flags

    @property
    def files(self) -> list[Path]:
        return [Path(name) for name in self.keep or ()]

    def redactor(
        self, options: ReadOptions, terms: Sequence[str] = (), patterns: Sequence[str] = ()
    ) -> Redactor:
        """`terms` and `patterns` name files."""
        changed = [*(options.rename_labels or ()), *(options.drop_labels or ())]
        if options.text_field in (self.keep_fields or ()):
            raise UserError(f"--keep-fields names {options.text_field}, which is to be redacted.")
        with places_only():
            return Redactor(
                self.redact_labels,
                terms=_relabelled(read_pairs(terms, "--terms"), options),
                patterns=_relabelled(read_pairs(patterns, "--patterns"), options),
                keep=read_kept(self.keep or ()),
                placeholders=self.placeholders or STYLES[0],
                text_fields=options.more_text_fields or (),
                keep_fields=self.keep_fields or (),
                relabel={label: new_label(label, options) for label in changed},
            )


def add_redaction_arguments(parser: argparse.ArgumentParser, writes: bool = True) -> None:
    """`writes` adds the flags that change only how the result is written."""
    add = parser.add_argument_group("redaction").add_argument
    add("--redact-labels", metavar="A,B", action="append", help="those to hide (default: all)")
    add("--keep", metavar="FILE", action="append", help="terms that must stay, one a line")
    if writes:
        add("--keep-fields", metavar="A,B", action="append", help="fields to pass on unchanged")
        add("--placeholders", choices=STYLES, help="[PER] (the default), or [PER_1]")


def split_names(lists: Sequence[str] | None) -> tuple[str, ...] | None:
    """The names in a repeated flag whose values have commas."""
    if lists is None:
        return None
    return tuple(filter(None, map(str.strip, ",".join(lists).split(","))))


def _relabelled(rows: Iterable[tuple[str, str]], options: ReadOptions) -> Iterator[tuple[str, str]]:
    return ((term, new) for term, label in rows if (new := new_label(label, options)))
