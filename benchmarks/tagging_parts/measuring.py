"""The systems by name, and one measurement of each."""

import json
import tarfile
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import median
from typing import Any

from span_ner.document import Document, Entity
from span_ner.errors import UserError
from span_ner.scoring import score_documents
from tagging_parts.workspace import PIPELINE_MODEL, Workspace, archive_of

SYSTEMS = {
    "encoder": "Bare encoder, torch",
    "biaffine": "Biaffine, torch",
    "two_stage": "Two-stage, torch",
    "tagger": "Tagger, torch",
    "biaffine-fp32": "Biaffine, exported in fp32",
    "biaffine-int8": "Biaffine, exported in int8",
    "two_stage-fp32": "Two-stage, exported in fp32",
    "two_stage-int8": "Two-stage, exported in int8",
    "three_layer-int8": "Three-layer student, exported in int8",
    "distilled-int8": "Four-layer student, exported in int8",
    "six_layer": "Six-layer student, torch",
    "six_layer-fp32": "Six-layer student, exported in fp32",
    "six_layer-int8": "Six-layer student, exported in int8",
    "best-int8": "Teacher, exported in int8",
    "pipeline-fp32": "transformers pipeline, fp32",
    "pipeline-bf16": "transformers pipeline, bf16",
    "pipeline-int8": "transformers pipeline, ONNX in int8",
    "spanmarker-fp32": "SpanMarker, fp32",
    "spanmarker-bf16": "SpanMarker, bf16",
    "spacy": "spaCy's span categoriser",
    "spacy_lg": "spaCy's en_core_web_lg, NER only",
}
SPACY_MODEL = "en_core_web_lg"  # its labels are OntoNotes', so it is timed and not scored
SLOW_PEERS = ("pipeline-fp32", "spanmarker-fp32")
# A bar compares these so closely that a slow spell of the machine would decide it.
CLOSE_SYSTEMS = ("encoder", "biaffine", "two_stage", "tagger")
TURNS = 10
SCALING = {"scaling-torch": "biaffine", "scaling-int8": "biaffine-int8"}
TUNING_DOCUMENTS = 16
COPIES, SCALING_PASSES = 10, 2
DTYPES = {"fp32": "float32", "bf16": "bfloat16"}


@dataclass
class Row:
    """`predicted` is by a document's index in the corpus; None if the system is not scored."""

    encoder: str
    documents: int
    words: int
    seconds: list[float]
    words_per_second: float
    f1: float | None
    peak_megabytes: float
    first_entity_seconds: float | None
    training: dict[str, Any] | None
    batch_lines: int | None
    predicted: dict[int, Document] | None


def median_row(rounds: list[Row]) -> Row:
    """The first round's entities, with the median of each measurement."""
    medians = {
        name: median(getattr(row, name) for row in rounds)
        for name in ("words_per_second", "peak_megabytes", "first_entity_seconds")
        if getattr(rounds[0], name) is not None
    }
    return replace(rounds[0], seconds=[s for row in rounds for s in row.seconds], **medians)


def evenly_spaced(indices: list[int], count: int | None) -> list[int]:
    if count is None or count >= len(indices):
        return indices
    return [indices[(2 * n + 1) * len(indices) // (2 * count)] for n in range(count)]


def count_words(documents: list[Document]) -> int:
    """The corpus's own words, however a system splits the text."""
    return sum(len(document.text.split()) for document in documents)


def f1_of(corpus: list[Document], predicted: dict[int, Document]) -> float:
    """From 0 to 100, on the documents that were tagged."""
    return 100 * score_documents([corpus[i] for i in predicted], list(predicted.values())).micro.f1


def encoder_of(model: Path) -> str:
    with tarfile.open(archive_of(model)) as archive:
        member = next(member for member in archive if Path(member.name).name == "config.json")
        return json.load(archive.extractfile(member))["dataset_reader"]["encoder"]


@dataclass
class Bench:
    workspace: Workspace
    models: dict[str, Path]
    corpus: list[Document]

    def job(self, name: str) -> dict[str, Any]:
        """How a process loads the system, with its `encoder` and a peer's `training`."""
        family, _, precision = name.partition("-")
        if family == "encoder" or family in self.models:
            model = self.models.get(family, self.models["biaffine"])
            path = self.workspace.export(model, precision) if precision else archive_of(model)
            entry = "ours:BareEncoder" if family == "encoder" else "ours:SpanNer"
            return {"entry": entry, "arguments": {"model": str(path)}, "encoder": encoder_of(model)}
        if family == "spacy_lg":
            return {
                "entry": "spacy_peer:Recognizer",
                "arguments": {"model": SPACY_MODEL},
                "encoder": SPACY_MODEL,
                "is_scored": False,
            }
        record = self.workspace.prepared(family)
        arguments = {"dtype": DTYPES[precision]} if precision in DTYPES else {}
        if family == "pipeline":
            arguments["model"] = PIPELINE_MODEL
            if precision == "int8":
                arguments["graph"] = str(self.workspace.pipeline_graph)
            return {
                "entry": "pipeline_peer:Pipeline",
                "arguments": arguments,
                "encoder": PIPELINE_MODEL,
            }
        return {
            "entry": "spacy_peer:Spancat" if family == "spacy" else "spanmarker_peer:SpanMarker",
            "arguments": arguments | {"model": str(self.workspace.folder / family)},
            "encoder": record["encoder"],
            "training": record,
        }

    def tuned(self, job: dict[str, Any], texts: list[str]) -> dict[str, Any]:
        """A pipeline's job, with the batch size that is fastest on these texts."""
        arguments = {"arguments": job["arguments"], "texts": texts, "clock": self.workspace.clock}
        found = self.workspace.run({"entry": "pipeline_peer:tune", "arguments": arguments}, True)
        return job | {"arguments": job["arguments"] | {"batch_lines": found["batch_lines"]}}

    def row(self, job: dict[str, Any], indices: list[int]) -> Row:
        """One pass in a fresh process, so that only the warm-up's words are cached."""
        documents = [self.corpus[index] for index in indices]
        result = self._run(job, {"test": [document.text for document in documents]}, passes=1)
        predicted = None
        if (found := result["entities"]["test"]) is not None and job.get("is_scored", True):
            predicted = {
                index: replace(self.corpus[index], entities=[Entity(*span) for span in spans])
                for index, spans in zip(indices, found, strict=True)
            }
        first, seconds = result["first_entity_time"], result["seconds"]["test"]
        return Row(
            encoder=job["encoder"],
            documents=len(documents),
            words=count_words(documents),
            seconds=seconds,
            words_per_second=count_words(documents) / seconds[0],
            f1=None if predicted is None else f1_of(self.corpus, predicted),
            peak_megabytes=result["peak_megabytes"],
            first_entity_seconds=None if first is None else first - result["start_time"],
            training=job.get("training"),
            batch_lines=job["arguments"].get("batch_lines"),
            predicted=predicted,
        )

    def in_turns(self, jobs: dict[str, dict[str, Any]]) -> dict[str, float]:
        """Each system's seconds for the corpus, in one process where they take turns."""
        texts = [document.text for document in self.corpus]
        parts = [texts[start::TURNS] for start in range(min(TURNS, len(texts)))]
        arguments = {"jobs": jobs, "parts": parts, "clock": self.workspace.clock}
        job = {"entry": "worker:in_turns", "arguments": arguments}
        result = self.workspace.run(job, offline=True)
        return {name: result[name] for name in jobs}

    def scaling(self, job: dict[str, Any], indices: list[int]) -> dict[str, Any]:
        """The seconds for these documents and for ten copies, apart and joined into one."""
        documents = [self.corpus[index] for index in indices]
        texts = [document.text for document in documents]
        inputs = {
            "many": texts,
            "many_copies": texts * COPIES,
            "one": ["\n\n".join(texts)],
            "one_copies": ["\n\n".join(texts * COPIES)],
        }
        result = self._run(job, inputs, SCALING_PASSES)
        found = {name: sum(map(len, spans)) for name, spans in result["entities"].items()}
        for shape in ("many", "one"):
            if found[f"{shape}_copies"] < 0.9 * COPIES * found[shape]:
                raise UserError(f"The longer text lost entities, so its time is void: {found}")
        seconds = {name: min(passes) for name, passes in result["seconds"].items()}
        return {"words": count_words(documents), "seconds": seconds, "entities": found}

    def _run(
        self, job: dict[str, Any], inputs: dict[str, list[str]], passes: int
    ) -> dict[str, Any]:
        timing = {"inputs": inputs, "passes": passes, "clock": self.workspace.clock}
        return self.workspace.run(job | timing, offline=True)
