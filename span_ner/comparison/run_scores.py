"""The process that scores a finished run on dev and test, and keeps its predictions."""

import json
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from span_ner.common.outputs import atomic_write
from span_ner.comparison.execution import SCORES_FILE, archive_digest
from span_ner.comparison.folds import write_records
from span_ner.corpora.sources import find_source
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.loading import load
from span_ner.processing.segmentation import sentences_of
from span_ner.scoring.evaluation import evaluate
from span_ner.tagger import Tagger


class _TimedTagger(Tagger):
    """Times the way from documents to entities, without loading, reading or scoring."""

    seconds = 0.0

    def pipe(self, *args: Any, **kwargs: Any) -> Iterator[Document]:
        started = time.perf_counter()
        documents = list(super().pipe(*args, **kwargs))
        self.seconds += time.perf_counter() - started
        return iter(documents)


def score_run(
    folder: str, splits: dict[str, dict[str, Any]], device: str, include_package: Sequence[str]
) -> None:
    loaded = load(folder, device=device, include_package=include_package)
    loaded.tag("The first call is slow, and is not timed.")
    tagger = _TimedTagger(loaded.backend)
    split_hyphens = tagger.backend.builder.settings.split_hyphens
    scores: dict[str, Any] = {}
    predictions, words = {}, 0
    for split, data in splits.items():
        sources = [find_source(n, data["format"], data["read_options"]) for n in data["names"]]
        documents = [document for source in sources for document in source.read()]
        result = evaluate(tagger, documents)
        predictions[split] = result.predicted
        scores[split] = result.to_json()
        words += sum(len(s.words) for d in documents for s in sentences_of(d, split_hyphens))

    metrics = json.loads(Path(folder, "metrics.json").read_bytes())
    scores["training_words_per_second"] = metrics.get("training_words_per_second")
    scores["tagging_words_per_second"] = words / tagger.seconds if words else None
    scores |= {"data": splits, "model": archive_digest(Path(folder))}
    Path(folder, SCORES_FILE).unlink(missing_ok=True)  # it never describes other predictions
    for split, predicted in predictions.items():
        write_records(predicted, Path(folder, f"{split}_predictions.jsonl"))
    with atomic_write(Path(folder, SCORES_FILE)) as file:
        file.write(json.dumps(scores, indent=2, ensure_ascii=False) + "\n")


if __name__ == "__main__":
    try:
        score_run(**json.loads(sys.argv[1]))
    except (UserError, OSError) as error:
        sys.exit(f"error: {error}")
