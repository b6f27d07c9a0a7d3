"""A published token classifier as it is, exported in int8, and distilled with no gold data.

    python benchmarks/published_model.py accuracy
    python benchmarks/published_model.py student
    python benchmarks/published_model.py speed     # on a quiet machine

Each step adds its figures to `published_model` in benchmarks/results.json, and goes on from what
the work folder holds. See benchmarks/README.md.
"""

import argparse
import json
import os
import random
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from typing import Any

from tagging_parts.measuring import TUNING_DOCUMENTS, Bench, count_words, evenly_spaced
from tagging_parts.workspace import PIPELINE_MODEL, Workspace, say

import span_ner
from span_ner.common.devices import processor_name
from span_ner.common.files import data_folder
from span_ner.common.outputs import atomic_write
from span_ner.corpora.near_copies import have_near_copies
from span_ner.corpora.sources import find_source
from span_ner.document import Document
from span_ner.errors import UserError
from span_ner.formats.files.json_files import write_json_lines
from span_ner.formats.standard.record import to_record
from span_ner.scoring import score_documents

Figures = dict[str, Any]


def accuracy(args: argparse.Namespace) -> Figures:
    """F1 on the corpus's texts, with no words or sentences given."""
    gold = list(find_source(args.data).read())
    export = exported(args.model, args.work / "classifier-int8")
    return {
        "model": args.model,
        "raw_f1": f1_against(gold, args.model),
        "int8_raw_f1": f1_against(gold, export),
    }


def student(args: argparse.Namespace) -> Figures:
    """The F1 of the student in int8, against the classifier as it is, on held-out articles."""
    articles = split_articles(args)
    texts, run = args.work / "unlabelled.jsonl", args.work / "student"
    with atomic_write(texts) as file:
        write_json_lines(({"text": text} for text in articles["train"]), file)
    settings = [f"teacher={args.model}", f"unlabelled_data={texts}", *args.set]
    flags = ["-s", run, "--recover", *(f"--set={setting}" for setting in settings)]
    # The data folder must offer the recipe no train file.
    allennlp("train", "training_config/distilled.jsonnet", *flags, data=args.work / "no-data")
    export = exported(run, args.work / "student-int8")
    dev, test = (labelled(args, split, articles[split]) for split in ("dev", "test"))
    metrics = json.loads((run / "metrics.json").read_bytes())
    return {
        "student_agreement": f1_against(test, export),
        "student_dev_agreement": f1_against(dev, export),
        "student_articles": {split: len(own) for split, own in articles.items()},
        "student_words": sum(len(text.split()) for text in articles["train"]),
        "student_settings": args.set,
        "student_cpu_hours": round(metrics["training_cpu_hours"], 3),
    }


def speed(args: argparse.Namespace) -> Figures:
    """The two exports and the pipeline take turns on the corpus's texts, in one process."""
    workspace = Workspace(args.work, args.threads, args.clock)
    bench = Bench(workspace, {}, list(find_source(args.data).read()))
    jobs = {}
    for name in ("classifier-int8", "student-int8"):
        if not (args.work / name).is_dir():
            raise UserError(f"{args.work / name} is missing. Run the other two steps first.")
        jobs[name] = {"entry": "ours:SpanNer", "arguments": {"model": str(args.work / name)}}
    dtype = "bfloat16" if workspace.has_bf16() else "float32"
    peer = {"entry": "pipeline_peer:Pipeline", "arguments": {"model": args.model, "dtype": dtype}}
    dev = [document.text for document in find_source(args.tuning_data).read()]
    sample = evenly_spaced(list(range(len(dev))), TUNING_DOCUMENTS)
    jobs["pipeline"] = bench.tuned(peer, [dev[index] for index in sample])
    seconds, words = bench.in_turns(jobs), count_words(bench.corpus)
    return {
        "int8_ratio": seconds["pipeline"] / seconds["classifier-int8"],
        "student_ratio": seconds["pipeline"] / seconds["student-int8"],
        "words_per_second": {name: round(words / taken) for name, taken in seconds.items()},
        "pipeline": jobs["pipeline"]["arguments"],
        "hardware": f"{processor_name()}, threads: {args.threads}, {args.clock} clock, "
        f"torch {version('torch')}",
    }


def split_articles(args: argparse.Namespace) -> dict[str, list[str]]:
    """At random. News is often sent twice, so near copies of held-out articles are left out."""
    source = find_source(str(args.texts), None, {"texts_only": True})
    texts = [document.text for document in source.read()]
    random.Random(0).shuffle(texts)
    train, dev, test = args.articles
    held_out, rest = texts[: test + dev], texts[test + dev :]
    copies = have_near_copies(rest, held_out)
    rest = [text for text, is_copy in zip(rest, copies, strict=True) if not is_copy]
    return {"train": rest[:train], "dev": held_out[test:], "test": held_out[:test]}


def labelled(args: argparse.Namespace, split: str, texts: list[str]) -> list[Document]:
    """The texts with the classifier's entities, which the work folder keeps."""
    kept = args.work / f"{split}.jsonl"
    if not kept.exists():
        with atomic_write(kept) as file:
            write_json_lines(map(to_record, span_ner.load(args.model).pipe(texts)), file)
    documents = list(find_source(str(kept)).read())
    if [document.text for document in documents] != texts:
        raise UserError(f"{kept} is of other articles. Name a new --work folder.")
    return documents


def f1_against(gold: list[Document], model: str | Path) -> float:
    predicted = list(span_ner.load(model).pipe(document.text for document in gold))
    return score_documents(gold, predicted).micro.f1


def exported(model: str | Path, folder: Path) -> Path:
    if not folder.exists():
        allennlp("export", model, folder, "--int8")
    return folder


def allennlp(*arguments: str | Path, data: Path | None = None) -> None:
    environment = os.environ | {"SPAN_NER_DATA": str(data or data_folder())}
    command = [sys.executable, "-m", "span_ner", *arguments]
    if subprocess.call(command, env=environment, stdout=sys.stderr):
        raise UserError(f"allennlp {arguments[0]} failed: see the messages above.")


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    add = parser.add_argument
    add("step", choices=["accuracy", "student", "speed"])
    add("--model", default=PIPELINE_MODEL)
    add("--work", type=Path, default="runs/published_model", help="one for each model and student")
    add("--json", type=Path, default=Path(__file__).with_name("results.json"))
    add("--data", default="corpus:conll2003/test", help="for F1 and speed")
    add("--tuning-data", default="corpus:conll2003/dev", help="for the pipeline's batch size")
    add("--texts", default=data_folder() / "reuters21578", help="the student's raw text")
    add("--articles", type=int, nargs=3, default=[4800, 150, 300], metavar=("TRAIN", "DEV", "TEST"))
    add("--set", action="append", default=[], metavar="FIELD=VALUE", help="for the student")
    add("--threads", type=int, default=os.cpu_count(), help="for every system that is timed")
    add("--clock", choices=["wall", "cpu"], default="wall", help="cpu, with one thread, if busy")
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    args.work = args.work.resolve()
    args.work.mkdir(parents=True, exist_ok=True)
    try:
        figures = {"accuracy": accuracy, "student": student, "speed": speed}[args.step](args)
    except UserError as error:
        say(str(error))
        return 2
    results = json.loads(args.json.read_bytes()) if args.json.exists() else {}
    results["published_model"] = results.get("published_model", {}) | figures
    with atomic_write(args.json) as file:
        file.write(json.dumps(results, indent=2) + "\n")
    print(json.dumps(figures, indent=2))
    return 0


if __name__ == "__main__":
    sys.exit(main())
