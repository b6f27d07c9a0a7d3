"""Tagging speed and F1 on CoNLL-2003's test text: span_ner against its peers.

    python benchmarks/tagging.py prepare --train-minutes 15
    python benchmarks/tagging.py measure

See benchmarks/README.md. The status is 1 if a target is missed or a system fails.
"""

import argparse
import json
import os
import sys
from collections import defaultdict
from dataclasses import asdict
from importlib.metadata import version
from itertools import product
from pathlib import Path

from tagging_parts import report
from tagging_parts.measuring import (
    CLOSE_SYSTEMS,
    SCALING,
    SLOW_PEERS,
    SYSTEMS,
    TUNING_DOCUMENTS,
    Bench,
    count_words,
    evenly_spaced,
    median_row,
)
from tagging_parts.workspace import Workspace, say

from span_ner.common.devices import processor_name
from span_ner.common.outputs import atomic_write
from span_ner.corpora.sources import find_source
from span_ner.errors import UserError

STEPS = ["pipeline", "spanmarker", "spacy", "exports"]
MODELS = ["biaffine", "two_stage", "tagger", "best", "three_layer", "distilled", "six_layer"]


def prepare(args: argparse.Namespace, workspace: Workspace) -> int:
    if "spanmarker" in args.only and args.train_minutes is None:
        raise UserError("Give --train-minutes: the time that the biaffine model took to train.")
    if "pipeline" in args.only:
        workspace.export_pipeline()
    if "spanmarker" in args.only:
        workspace.train("spanmarker", args.data, args.train_minutes, encoder=args.encoder)
    if "spacy" in args.only:
        workspace.train("spacy", args.data, args.spacy_minutes)
    if "exports" in args.only:
        for model in (args.biaffine, args.two_stage):
            for precision in ("fp32", "int8"):
                workspace.export(model, precision)
    return 0


def measure(args: argparse.Namespace, workspace: Workspace) -> int:
    corpus = list(find_source(args.data).read())
    corpus = [corpus[index] for index in evenly_spaced(list(range(len(corpus))), args.documents)]
    bench = Bench(workspace, {name: getattr(args, name) for name in MODELS}, corpus)
    names = [name for name in [*SYSTEMS, *SCALING] if name in args.only]
    if any(name.endswith("bf16") for name in names) and not workspace.has_bf16():
        say("Leaving out bf16, which this CPU has no instructions for.")
        names = [name for name in names if not name.endswith("bf16")]
    # Whatever is missing is exported or refused before anything is timed.
    jobs = {name: bench.job(SCALING.get(name, name)) for name in names}
    counts = dict.fromkeys(SLOW_PEERS, args.slow_peer_documents)
    counts |= dict(zip(SCALING, args.scaling_documents, strict=True))

    rounds, scaling, failed = defaultdict(list), {}, []
    for number, name in product(range(args.rounds), jobs):
        if name in failed or name in scaling:
            continue
        say(f"Measuring {name}, round {number + 1} of {args.rounds}")
        indices = evenly_spaced(list(range(len(corpus))), counts.get(name))
        try:
            if name.startswith("pipeline") and number == 0:
                dev = [document.text for document in find_source(args.tuning_data).read()]
                sample = evenly_spaced(list(range(len(dev))), TUNING_DOCUMENTS)
                jobs[name] = bench.tuned(jobs[name], [dev[index] for index in sample])
            if name in SCALING:
                scaling[name] = bench.scaling(jobs[name], indices)
            else:
                rounds[name].append(row := bench.row(jobs[name], indices))
                say(f"  {row.words_per_second:,.0f} words a second")
        except UserError as error:
            say(str(error))
            failed.append(name)
    rows = {name: median_row(found) for name, found in rounds.items() if name not in failed}

    turns = {}
    if len(close := {name: jobs[name] for name in CLOSE_SYSTEMS if name in rows}) > 1:
        say(f"Measuring {', '.join(close)} in turns")
        turns = bench.in_turns(close)

    targets = list(report.targets(rows, turns, scaling, corpus))
    setting = (
        f"{args.data}: {len(corpus):,} documents, {count_words(corpus):,} words. "
        f"{processor_name()}, threads: {args.threads}, {args.clock} clock, "
        f"torch {version('torch')}."
    )
    print(setting, report.systems_table(rows, len(corpus)), sep="\n\n", end="\n\n")
    print(report.targets_table(targets))
    if failed:
        print(f"\nFailed: {', '.join(failed)}")
    results = {
        "setting": setting,
        "systems": {
            name: {key: value for key, value in vars(row).items() if key != "predicted"}
            for name, row in rows.items()
        },
        "seconds_in_turns": turns,
        "scaling": scaling,
        "targets": [asdict(target) for target in targets],
        "failed": failed,
    }
    with atomic_write(args.json or workspace.folder / "results.json") as stream:
        json.dump(results, stream, indent=2)
    return int(bool(failed) or any(target.met is False for target in targets))


def positive(kind: type):
    def number(text: str):
        if not kind(text) > 0:
            raise argparse.ArgumentTypeError(f"must be above 0, not {text}")
        return kind(text)

    return number


def parse_arguments() -> argparse.Namespace:
    count, minutes = positive(int), positive(float)
    shared = argparse.ArgumentParser(add_help=False)
    add = shared.add_argument
    add("--work", type=Path, default="runs/benchmark", help="holds the peers and the exports")
    for name in MODELS:
        flag = f"--{name.replace('_', '-')}"
        add(flag, type=Path, default=f"runs/{name}_conll2003", help="default: %(default)s")
    add("--threads", type=count, default=os.cpu_count(), help="for every system")
    add("--clock", choices=["wall", "cpu"], default="wall", help="cpu, with one thread, if busy")

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    commands = parser.add_subparsers(required=True)
    command = commands.add_parser("prepare", parents=[shared], help="fetch, train and export")
    command.set_defaults(run=prepare)
    add = command.add_argument
    add("--only", nargs="+", choices=STEPS, default=STEPS)
    add("--data", default="corpus:conll2003/train")
    add("--train-minutes", type=minutes, help="SpanMarker's training time")
    add("--spacy-minutes", type=minutes, default=5, help="spaCy's training time")
    add("--encoder", default="sentence-transformers/all-MiniLM-L6-v2", help="SpanMarker's")

    command = commands.add_parser("measure", parents=[shared], help="time and score each system")
    command.set_defaults(run=measure)
    add, names = command.add_argument, [*SYSTEMS, *SCALING]
    add("--only", nargs="+", choices=names, default=names, metavar="SYSTEM", help=", ".join(names))
    add("--data", default="corpus:conll2003/test")
    add("--tuning-data", default="corpus:conll2003/dev", help="for the pipeline's batch size")
    add("--documents", type=count, help="use only so many, evenly spaced")
    add("--slow-peer-documents", type=count, help=f"the same, for {' and '.join(SLOW_PEERS)}")
    add("--scaling-documents", type=count, nargs=2, default=[8, 30], metavar=("TORCH", "INT8"))
    add("--rounds", type=count, default=5, help="the systems take turns, and the median counts")
    add("--json", type=Path, help="default: results.json in the work folder")
    return parser.parse_args()


def main() -> int:
    args = parse_arguments()
    args.work.mkdir(parents=True, exist_ok=True)
    try:
        return args.run(args, Workspace(args.work.resolve(), args.threads, args.clock))
    except UserError as error:
        say(str(error))
        return 2


if __name__ == "__main__":
    sys.exit(main())
