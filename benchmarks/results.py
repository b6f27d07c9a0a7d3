"""Scores finished runs on their test data, and writes benchmarks/results.json.

    python benchmarks/results.py                # the papers' and the students' folders in runs/
    python benchmarks/results.py runs/mine --json mine.json

A run is named after its folder. An entry whose folder is not given stays as it is, so the runs
can be made on several machines. A run is scored once: the figures are kept in its folder.
"""

import argparse
import json
import sys
from dataclasses import asdict
from pathlib import Path
from typing import Any

import span_ner
from span_ner.common.outputs import atomic_write
from span_ner.common.tables import markdown_table
from span_ner.corpora.sources import find_source
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.files.json_files import write_json_lines
from span_ner.formats.standard.record import to_record
from span_ner.scoring import score_documents
from span_ner.scoring.calibration import calibration, calibration_error
from span_ner.scoring.counts import Counts
from span_ner.scoring.evaluation import evaluate
from span_ner.training.run_files import is_finished

# Recipe -> the test F1 that its paper gives.
PUBLISHED = {
    "biaffine_conll2002_spanish": 90.3,
    "biaffine_conll2002_dutch": 93.5,
    "two_stage_genia": 75.9,
    "biaffine_conll2003": 93.5,
    "biaffine_genia": 80.5,
    "two_stage_conll2003": 91.8,
    "best_conll2003": 93.65,
    "best_genia": 81.4,  # with BioBERT, on another split
}
STUDENTS = ["three_layer_conll2003", "distilled_conll2003", "six_layer_conll2003"]
COLUMNS = {
    "dev_f1": "Dev F1",
    "precision": "Test P",
    "recall": "Test R",
    "f1": "Test F1",
    "raw_f1": "Raw F1",
    "proposer_precision": "Proposer P",
    "proposer_recall": "Proposer R",
}


def read_json(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise UserError(f"{path} cannot be read: {error}") from error


def entry(folder: Path) -> dict[str, Any]:
    """The commands and hours include those of a proposer that was trained first."""
    config = read_json(folder / "config.json")
    steps = [folder]
    if archive := config["model"].get("proposer", {}).get("archive"):
        steps.insert(0, Path(archive) if Path(archive).is_dir() else Path(archive).parent)
    for step in steps:
        if not is_finished(step):
            raise UserError(f"{step} holds no finished run. Go on with `train --recover`.")
    records = [read_json(step / "run.json") for step in steps]
    metrics = [read_json(step / "metrics.json") for step in steps]
    return scores_on_test(folder, config) | {
        "dev_f1": metrics[-1].get("tuned_validation_f1", metrics[-1].get("best_validation_f1")),
        "command": " && ".join(record["command"] for record in records),
        "seed": config["random_seed"],
        "commit": records[-1]["commit"],
        "hardware": records[-1]["hardware"],
        "hours": round(sum(step["training_hours"] for step in metrics), 3),
        "cpu_hours": round(sum(step["training_cpu_hours"] for step in metrics), 3),
    }


def scores_on_test(folder: Path, config: dict[str, Any]) -> dict[str, Any]:
    kept = folder / "test_scores.json"
    if kept.exists():
        return read_json(kept)
    data, reader = config.get("test_data_path"), config["dataset_reader"]
    if not data:
        raise UserError(f"{folder} was trained with no test_data.")
    documents = list(find_source(data, reader.get("format"), reader.get("read_options")).read())
    tagger = span_ner.load(folder)
    result = evaluate(tagger, documents)
    scores: dict[str, Any] = precision_recall_f1(result.scores.micro)
    scores["labels"] = {
        label: precision_recall_f1(counts) for label, counts in result.scores.labels.items()
    }
    if config["model"]["type"] == "two_stage":
        scores |= proposer_scores(tagger.backend, data)
    if config["data_loader"].get("teachers"):
        scores |= student_scores(folder, tagger.backend, documents)
    bands = calibration(result.gold, result.predicted)
    scores["calibration_error"] = calibration_error(bands)
    scores["calibration"] = [asdict(band) for band in bands]
    with atomic_write(folder / "test_predictions.jsonl") as file:
        write_json_lines(map(to_record, result.predicted), file)
    with atomic_write(kept) as file:
        json.dump(scores, file, indent=2)
    return scores


def precision_recall_f1(counts: Counts) -> dict[str, float]:
    return {"f1": counts.f1, "precision": counts.precision, "recall": counts.recall}


def student_scores(folder: Path, backend: Any, documents: list[Document]) -> dict[str, Any]:
    """Its depth, and the F1 of its int8 export on the texts, with no words or sentences given."""
    from span_ner.export.exporting import export_model

    if not (export := folder / "int8").exists():
        export_model(folder, export, int8=True)
    predicted = list(span_ner.load(export).pipe(document.text for document in documents))
    return {
        "raw_f1": score_documents(documents, predicted).micro.f1,
        "layers": backend.model.encoder.passage_embedder.transformer.config.num_hidden_layers,
    }


def proposer_scores(backend: Any, data: str) -> dict[str, float]:
    """Proposals are no part of a tagger's output, so the model's own metric counts them."""
    from allennlp.data.data_loaders import MultiProcessDataLoader
    from allennlp.training.util import evaluate as run_metrics

    from span_ner.training.sampler import PassageSampler

    sampler = PassageSampler(backend.batch_pieces, noise=0)
    loader = MultiProcessDataLoader(backend.reader, data, batch_sampler=sampler, quiet=True)
    loader.index_with(backend.model.vocab)
    metrics = run_metrics(backend.model, loader, backend.device)
    return {f"proposer_{name}": metrics[f"proposal_{name}"] for name in ("precision", "recall")}


def table(results: dict[str, dict[str, Any]]) -> str:
    rows = [["Run", *COLUMNS.values(), "Published"]]
    for name, result in results.items():
        if "f1" in result:
            cells = ["" if result.get(k) is None else f"{100 * result[k]:.2f}" for k in COLUMNS]
            rows.append([name, *cells, str(PUBLISHED.get(name, ""))])
    return markdown_table(rows).rstrip()


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("runs", nargs="*", type=Path, metavar="RUN", help="a run's folder")
    parser.add_argument("--json", type=Path, default=Path(__file__).with_suffix(".json"))
    args = parser.parse_args()
    names = [*PUBLISHED, *STUDENTS]
    folders = args.runs or [f for name in names if is_finished(f := Path("runs", name))]
    try:
        results = read_json(args.json) if args.json.exists() else {}
        for folder in folders:
            results[folder.resolve().name] = entry(folder)
            with atomic_write(args.json) as file:
                file.write(json.dumps(results, indent=2) + "\n")
    except UserError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(table(results))
    return 0


if __name__ == "__main__":
    sys.exit(main())
