"""Learning from few, partial and noisy labels: the figures of docs/results.md.

    python benchmarks/few_labels.py                          # every measure, on test data
    python benchmarks/few_labels.py --only partial_gap --split dev

The data folder (SPAN_NER_DATA) has conll2003/, noisebench/, crossner/ and chia/. Runs are kept in
--work and named by their commands, so the same command goes on after a stop. Figures on test data
are written to benchmarks/results.json.
"""

import argparse
import json
import random
import sys
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from few_labels_parts.products import held_out_products
from few_labels_parts.workspace import Workspace, f1_of, first_words, marking, read, sentences

from span_ner.common.files import data_folder
from span_ner.common.outputs import atomic_write
from span_ner.common.tables import plain_table
from span_ner.corpora.sources import find_source
from span_ner.document import Document, Entity

Figures = dict[str, float]  # the first is the measure, and the others are what it is made of

RECIPE = "training_config/cpu/biaffine_conll2003.jsonnet"
CUSTOM = "training_config/cpu/custom.jsonnet"
PRODUCTS = Path(__file__).parents[1] / "fixtures/cases/training/products.jsonl"
LABELS = ["PER", "ORG", "LOC", "MISC"]
NOISES = ["crowd", "distant", "llm"]
DOMAINS = ["ai", "literature", "music", "politics", "science"]
SEEDS = [1, 2, 3]


def shuffled(documents: list[Document], seed: int = 1) -> list[Document]:
    return random.Random(seed).sample(documents, len(documents))


def noisebench(name: str) -> list[Document]:
    return read(data_folder() / "noisebench" / f"{name}.conll.gz")


def narrow_sets(split: str) -> dict[str, tuple[str, list[Document], list[Document]]]:
    """A name -> a new label, a few texts that mark only it, and held-out ones."""
    music = data_folder() / "crossner" / "music"
    bands = (sentences(read(music / f"{name}.conll.gz")) for name in ("train", split))
    train, held_out = (marking(part, ["band"]) for part in bands)
    trials = find_source(str(data_folder() / "chia"), None, {"skip_bad": True}).read()
    drugs = [d for d in marking(shuffled(list(trials)), ["Drug"]) if d.entities]
    stray = Document("Ask Anna Berg.", [Entity(4, 13, "PER")])
    news = marking(shuffled(sentences(read("corpus:conll2003/train")))[:100], [])
    return {
        "product": ("PRODUCT", read(PRODUCTS), held_out_products()),
        "band": ("band", shuffled(train)[:50], held_out),
        "drug": ("Drug", [*drugs[:50], stray], drugs[50:150] if split == "dev" else drugs[150:250]),
        "product_and_news": ("PRODUCT", read(PRODUCTS) + news, held_out_products()),
    }


def old_labels_drop(work: Workspace) -> Figures:
    """Each label is added to the CoNLL-2003 model by itself, with the manual's command."""
    earlier, news = work.train("conll", RECIPE), f"corpus:conll2003/{work.split}"
    before = f1_of(work.scores(earlier, news))
    figures, drops = {"old_labels_before": before}, []
    for name, (label, train, held_out) in narrow_sets(work.split).items():
        data = {"train_data": work.write(train), "dev_data": None}
        later = work.train(f"add_{label}", CUSTOM, **data, continue_from=earlier)
        on_news = work.scores(later, news)
        drops.append(before - f1_of(on_news, LABELS))
        figures |= {
            f"{name}_old_labels_f1": f1_of(on_news, LABELS),
            f"{name}_all_labels_f1": f1_of(on_news),  # each find of the new label counts as wrong
            f"{name}_f1": f1_of(work.scores(later, work.write(held_out)), [label]),
        }
    return {"old_labels_drop": max(drops), **figures}


def quarters() -> list[list[Document]]:
    documents = shuffled(read("corpus:conll2003/train"))
    return [documents[index::4] for index in range(4)]


def partial_gap(work: Workspace) -> Figures:
    parts = [
        replace(document, annotated_labels=[label])
        for label, part in zip(LABELS, quarters(), strict=True)
        for document in marking(part, [label])
    ]
    settings = {"dev_data": None, "prior": 0.01}
    whole = work.train("quarter", RECIPE, train_data=work.write(quarters()[0]), **settings)
    partial = work.train("partial", RECIPE, train_data=work.write(parts), epochs=3, **settings)
    f1 = {"quarter_f1": work.conll_f1(whole), "partial_f1": work.conll_f1(partial)}
    return {"partial_gap": f1["quarter_f1"] - f1["partial_f1"], **f1}


def noise_gain(work: Workspace) -> Figures:
    """A tenth of the noisy documents are the dev data."""
    f1, gains = {}, []
    for name in NOISES:
        documents = shuffled(noisebench(name))
        cut = len(documents) // 10
        data: dict[str, object] = {
            "train_data": work.write(documents[cut:]),
            "dev_data": work.write(documents[:cut]),
        }
        data |= {"epochs": 3}
        plain = work.train(f"{name}_plain", RECIPE, **data)
        first = work.train(f"{name}_first", RECIPE, "noisy_labels", **data)
        second = work.train(f"{name}_second", RECIPE, "noisy_labels", **data, teacher=first)
        f1[f"{name}_plain_f1"] = work.conll_f1(plain)
        f1[f"{name}_taught_f1"] = work.conll_f1(second)
        gains.append(f1[f"{name}_taught_f1"] - f1[f"{name}_plain_f1"])
    return {"noise_gain": fmean(gains), **f1}


def audit_precision(work: Workspace) -> Figures:
    """A suspect is an error if `clean` has another label on its span than the data, or none."""
    clean, shares = noisebench("clean"), {}
    for name in NOISES:
        data = work.write([replace(d, id=index) for index, d in enumerate(noisebench(name))])
        flags = ["--config", RECIPE, "--folds", "2", "--set", "epochs=3", "--set", "prior=0.01"]
        suspects = work.output("audit", data, *flags, "-s", work.folder / "audit")
        errors = []
        for suspect in map(json.loads, suspects.read_text("utf-8").splitlines()[:500]):
            right = {(e.start, e.end): e.label for e in clean[suspect["id"]].entities}
            errors.append(right.get((suspect["start"], suspect["end"])) != suspect["label"])
        shares[f"audit_{name}"] = fmean(errors)
    return {"audit_precision": min(shares.values()), **shares}


def select_gain(work: Workspace) -> Figures:
    """The texts are the train file's sentences, and its labels stand in for the annotator."""
    f1: dict[str, list[float]] = {"selected": [], "random": []}
    for seed in SEEDS:
        texts = shuffled(sentences(read("corpus:conll2003/train")), seed)
        start = first_words(texts, 3_000)
        pool = [replace(text, id=index) for index, text in enumerate(texts[len(start) :])]
        settings = {"dev_data": None, "seed": seed, "min_epoch_steps": 25, "prior": 0.01}
        begun = work.write(start)
        first = work.train("start", RECIPE, train_data=begun, **settings | {"min_epoch_steps": 15})
        chosen = work.output(
            "select", first, work.write(pool), "--words", 5_000, "--exclude", begun
        )
        more = {"selected": [pool[d.id] for d in read(chosen)], "random": first_words(pool, 5_000)}
        for name, added in more.items():
            run = work.train(name, RECIPE, train_data=work.write(start + added), **settings)
            f1[name].append(work.conll_f1(run))
    means = {f"{name}_f1": fmean(values) for name, values in f1.items()}
    return {"select_gain": means["selected_f1"] - means["random_f1"], **means}


def crossner_mean(work: Workspace) -> Figures:
    f1 = {}
    for domain in DOMAINS:
        folder = data_folder() / "crossner" / domain
        data = work.write(sentences(read(folder / "train.conll.gz")))
        fields = {"train_data": data, "dev_data": None, "encoder": "FacebookAI/roberta-base"}
        run = work.train(domain, "training_config/custom.jsonnet", "few_labels", **fields)
        held_out = work.write(sentences(read(folder / f"{work.split}.conll.gz")))
        f1[f"crossner_{domain}"] = f1_of(work.scores(run, held_out))
    return {"crossner_mean": fmean(f1.values()), **f1}


# A measure -> its least and its greatest good value.
BARS: dict[Callable[[Workspace], Figures], tuple[float, float]] = {
    old_labels_drop: (-1, 0.015),
    partial_gap: (-1, 0.01),
    noise_gain: (0.03, 1),
    audit_precision: (0.8, 1),
    select_gain: (0.02, 1),
    crossner_mean: (0.66, 1),
}


def publish(figures: Figures, path: Path) -> None:
    results = json.loads(path.read_bytes()) if path.exists() else {}
    results.setdefault("few_labels", {}).update({k: round(v, 4) for k, v in figures.items()})
    with atomic_write(path) as file:
        file.write(json.dumps(results, indent=2) + "\n")


def main() -> int:
    measures = {measure.__name__: measure for measure in BARS}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=measures, default=list(measures))
    parser.add_argument("--split", choices=["dev", "test"], default="test", help="tune on dev")
    parser.add_argument("--work", type=Path, default=Path("runs", "few_labels"))
    parser.add_argument("--json", type=Path, default=Path(__file__).with_name("results.json"))
    args = parser.parse_args()
    work, rows = Workspace(args.work, args.split), [["measure", "value", "bar", ""]]
    for name in args.only:
        figures = measures[name](work)
        if args.split == "test":
            publish(figures, args.json)
        (low, high), value = BARS[measures[name]], figures.pop(name)
        bar = f"at most {high}" if low < 0 else f"at least {low}"
        rows.append([name, f"{value:.4f}", bar, "" if low <= value <= high else "MISSED"])
        rows += [[f"  {part}", f"{value:.4f}", "", ""] for part, value in figures.items()]
    print(plain_table(rows))
    return int(any(row[-1] for row in rows))


if __name__ == "__main__":
    sys.exit(main())
