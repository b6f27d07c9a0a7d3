"""The table of systems, and the targets that follow from it."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from span_ner.document import Document
from tagging_parts.measuring import COPIES, SCALING, SYSTEMS, Row, f1_of

ARCHITECTURES = {"biaffine": "Biaffine", "two_stage": "Two-stage"}
STUDENT_F1 = {"distilled-int8": 91.3, "six_layer-int8": 92.0}


@dataclass
class Target:
    """`value` and `met` are None if a system that it needs was not run."""

    measure: str
    bar: str
    value: float | None = None
    met: bool | None = None
    shown: str = "-"


def targets(
    rows: dict[str, Row],
    turns: dict[str, float],
    scaling: dict[str, dict[str, Any]],
    corpus: list[Document],
) -> Iterator[Target]:
    def speed(measure: str, ours: str, other: str, least: float, same_encoder: bool) -> Target:
        target = Target(measure, f"{least:g} or more")
        if ours in rows and other in rows:
            target.value = rows[ours].words_per_second / rows[other].words_per_second
            target.shown = f"{target.value:.2f}"
            if ours in turns and other in turns:
                target.value = turns[other] / turns[ours]
                target.shown = f"{target.value:.2f} in turns ({target.shown} by the rows above)"
            target.met = target.value >= least
            if same_encoder and rows[ours].encoder != rows[other].encoder:
                target.met, target.shown = False, f"{target.shown}, on different encoders"
        return target

    yield speed("Biaffine on torch, against its bare encoder", "biaffine", "encoder", 0.7, True)
    for precision in ("fp32", "bf16"):
        measure = f"Biaffine in int8, against the BERT-base pipeline in {precision}"
        yield speed(measure, "biaffine-int8", f"pipeline-{precision}", 10, False)
    for precision in ("fp32", "bf16"):
        peer = f"spanmarker-{precision}"
        measure = f"Biaffine on torch, against SpanMarker in {precision}"
        target = speed(measure, "biaffine", peer, 3, True)
        target.bar += ", at no lower F1"
        if target.value is not None:
            ours = f1_of(corpus, {i: rows["biaffine"].predicted[i] for i in rows[peer].predicted})
            target.met = target.met and ours >= rows[peer].f1
            target.shown += f", at {ours:.2f} against {rows[peer].f1:.2f} on the same documents"
        yield target
    yield speed("Two-stage, against the tagger", "two_stage", "tagger", 0.9, True)
    dtype, least = ("bf16", 10) if "pipeline-bf16" in rows else ("fp32", 20)
    measure = f"Student in int8, against the BERT-base pipeline in {dtype}"
    yield speed(measure, "distilled-int8", f"pipeline-{dtype}", least, False)
    for name, least_f1 in STUDENT_F1.items():
        target = Target(f"{SYSTEMS[name]}: F1", f"{least_f1:g} or more")
        if name in rows:
            target.value = rows[name].f1
            target.met, target.shown = target.value >= least_f1, _number(target.value)
        yield target
    yield from _export_targets(rows)
    yield from _scaling_targets(scaling)


def _export_targets(rows: dict[str, Row]) -> Iterator[Target]:
    losses, starts = [], []
    for name, title in ARCHITECTURES.items():
        for precision, most in (("fp32", 0.0), ("int8", 0.3)):
            loss = Target(f"{title}: F1 lost by export in {precision}", f"at most {most:g}")
            start = Target(f"{title} in {precision}: seconds to the first entity", "under 1.5")
            exported = rows.get(f"{name}-{precision}")
            if exported and name in rows:
                loss.value = rows[name].f1 - exported.f1
                loss.met, loss.shown = loss.value <= most, f"{loss.value:.3f}"
            if exported:
                start.value = exported.first_entity_seconds
                start.met = start.value is not None and start.value < 1.5
                start.shown = _number(start.value)
            losses.append(loss)
            starts.append(start)
    yield from losses + starts


def _scaling_targets(scaling: dict[str, dict[str, Any]]) -> Iterator[Target]:
    for name, system in SCALING.items():
        for shape, words in (("many", "as many documents"), ("one", "as one")):
            measure = f"{SYSTEMS[system]}: time for ten times the text, {words}"
            target = Target(measure, f"at most {COPIES + 1}")
            if name in scaling:
                once, copies = (scaling[name]["seconds"][key] for key in (shape, f"{shape}_copies"))
                target.value = copies / once
                target.met = target.value <= COPIES + 1
                target.shown = (
                    f"{target.value:.2f} (from {scaling[name]['words']:,} words in {once:.2f} s)"
                )
            yield target


def systems_table(rows: dict[str, Row], documents: int) -> str:
    lines = [
        "| System | Encoder | F1 | Words a second | Peak MB | First entity (s) | Notes |",
        "| --- | --- | ---: | ---: | ---: | ---: | --- |",
    ]
    for name, row in rows.items():
        notes = []
        if row.documents < documents:
            notes.append(f"on {row.documents} of {documents} documents, {row.words:,} words")
        if row.batch_lines:
            notes.append(f"{row.batch_lines} sentences a batch")
        if row.training:
            note = (
                "trained {minutes:g} min ({clock} clock, threads: {threads}), {epochs:.1f} epochs"
            )
            notes.append(note.format(**row.training))
        lines.append(
            f"| {SYSTEMS[name]} | {row.encoder} | {_number(row.f1)} | {row.words_per_second:,.0f} "
            f"| {row.peak_megabytes:,.0f} | {_number(row.first_entity_seconds)} "
            f"| {'; '.join(notes)} |"
        )
    return "\n".join(lines)


def targets_table(found: list[Target]) -> str:
    verdicts = {True: "met", False: "MISSED", None: "not measured"}
    lines = ["| Measure | Bar | Measured | Verdict |", "| --- | --- | --- | --- |"]
    lines += [f"| {t.measure} | {t.bar} | {t.shown} | {verdicts[t.met]} |" for t in found]
    return "\n".join(lines)


def _number(value: float | None) -> str:
    return "-" if value is None else f"{value:.2f}"
