"""`cpu/custom` with no option, against a transformers token classifier, on six corpora.

    OMP_NUM_THREADS=1 python benchmarks/default_recipe.py
    python benchmarks/default_recipe.py --only klue --split tuning --set epochs=5 --no-baseline

Each system trains on about 30,000 words, and chooses its epoch on 5,000 others. The classifier
gets at least the CPU time that the recipe took. Compare settings with `--split tuning`, which is up
to 15,000 words of dev data. The data folder (SPAN_NER_DATA) holds a folder for each corpus. Runs
and figures are kept in --work, so the same command goes on after a stop. Figures of the default
settings on test data are written to benchmarks/results.json.
"""

import argparse
import json
import random
import time
from pathlib import Path
from statistics import fmean
from typing import Any

from default_recipe_parts.token_classifier import TokenClassifier
from few_labels_parts.workspace import Workspace, f1_of, first_words, read, sentences

from span_ner.common.files import data_folder
from span_ner.common.outputs import atomic_write
from span_ner.common.tables import plain_table
from span_ner.corpora.sources import find_source
from span_ner.document import Document

RECIPE = "training_config/cpu/custom.jsonnet"
ENGLISH, MULTILINGUAL = "google-bert/bert-base-cased", "google-bert/bert-base-multilingual-cased"
# A corpus -> the classifier's encoder, and where its documents are if it has no splits.
CORPORA = {
    "wnut17": (ENGLISH, None),
    "litbank": (ENGLISH, "litbank/tsv"),
    "meddocan": (MULTILINGUAL, None),
    "chia": (ENGLISH, "chia"),
    "germeval2014": (MULTILINGUAL, None),
    "klue": (MULTILINGUAL, None),
}
TRAIN_WORDS, DEV_WORDS, TUNING_WORDS = 30_000, 5_000, 15_000
CLASSIFIER_MINUTES = 10  # it gets so many even where the recipe is quicker

Figures = dict[str, Any]


def splits(corpus: str, words: int) -> dict[str, list[Document]]:
    """A corpus with no splits gives a fifth of its documents to test, and a tenth to dev."""
    generator = random.Random(1)
    if path := CORPORA[corpus][1]:
        documents = list(find_source(str(data_folder() / path), None, {"skip_bad": True}).read())
        generator.shuffle(documents)
        tenth = len(documents) // 10
        test, dev, train = (
            documents[: 2 * tenth],
            documents[2 * tenth :][:tenth],
            documents[3 * tenth :],
        )
    else:
        folder = data_folder() / corpus
        train, dev, test = (
            read(next(folder.glob(f"{split}.*"), f"corpus:{corpus}/{split}"))
            for split in ("train", "dev", "test")
        )
    if corpus in ("wnut17", "germeval2014"):  # a file is one document of unrelated sentences
        train, dev, test = map(sentences, (train, dev, test))
    train, dev = (generator.sample(part, len(part)) for part in (train, dev))
    return {
        "train": first_words(train, words) or train[:1],
        "dev": first_words(dev, words * DEV_WORDS // TRAIN_WORDS) or dev[:1],
        "tuning": first_words(dev, TUNING_WORDS),
        "test": test,
    }


def recipe_figures(
    work: Workspace, recipe: str, corpus: str, files: dict[str, Path], **fields: Any
) -> Figures:
    data = {"train_data": files["train"], "dev_data": files["dev"], "test_data": None}
    run = work.train(corpus, recipe, **data, **fields)
    config = json.loads((run / "config.json").read_bytes())
    embedder = config["model"]["encoder"]["passage_embedder"]
    metrics = json.loads((run / "metrics.json").read_bytes())
    return {
        "f1": f1_of(work.scores(run, files[work.split])),
        "cpu_minutes": 60 * metrics["training_cpu_hours"],
        "encoder": embedder["model_name"],
        "layers": embedder["depth"],
        "epochs": config["trainer"]["num_epochs"],
    }


def classifier_figures(
    work: Workspace, encoder: str, files: dict[str, Path], least_minutes: float
) -> Figures:
    """A classifier that has had as much time on the same data is not trained again."""
    kept = work.folder / f"{Path(encoder).name}-{files['train'].stem}.json"
    if not kept.exists() or json.loads(kept.read_bytes())["cpu_minutes"] < least_minutes:
        began = time.process_time()
        classifier = TokenClassifier(encoder, read(files["train"]))
        epochs = classifier.fit(read(files["dev"]), 60 * max(least_minutes, CLASSIFIER_MINUTES))
        minutes = (time.process_time() - began) / 60
        f1 = {split: classifier.f1(read(files[split])) for split in ("tuning", "test")}
        with atomic_write(kept) as file:
            json.dump({"f1": f1, "cpu_minutes": minutes, "epochs": epochs}, file)
    figures = json.loads(kept.read_bytes())
    return {**figures, "f1": figures["f1"][work.split], "encoder": encoder}


def publish(corpus: str, figures: dict[str, Figures], path: Path) -> None:
    results = json.loads(path.read_bytes()) if path.exists() else {}
    results.setdefault("default_recipe", {})[corpus] = {
        system: {k: round(v, 4) if isinstance(v, float) else v for k, v in own.items()}
        for system, own in figures.items()
    }
    with atomic_write(path) as file:
        file.write(json.dumps(results, indent=2) + "\n")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--only", nargs="+", choices=CORPORA, default=list(CORPORA))
    parser.add_argument("--split", choices=["tuning", "test"], default="test")
    parser.add_argument("--words", type=int, default=TRAIN_WORDS, help="of training data")
    parser.add_argument("--recipe", default=RECIPE, help="a config in place of cpu/custom")
    parser.add_argument("--set", action="append", default=[], metavar="FIELD=VALUE")
    parser.add_argument("--baseline-encoder", help="in place of BERT-base")
    parser.add_argument("--no-baseline", action="store_true")
    parser.add_argument("--work", type=Path, default=Path("runs", "default_recipe"))
    parser.add_argument("--json", type=Path, default=Path(__file__).with_name("results.json"))
    args = parser.parse_args()
    fields = {name: _value(value) for name, _, value in (s.partition("=") for s in args.set)}
    is_changed = fields or args.baseline_encoder
    is_default = not is_changed and (args.recipe, args.words) == (RECIPE, TRAIN_WORDS)
    work, leads = Workspace(args.work, args.split), []
    rows = [["corpus", "system", f"{args.split} F1", "CPU minutes", "epochs", "encoder"]]
    for corpus in args.only:
        files = {name: work.write(part) for name, part in splits(corpus, args.words).items()}
        figures = {"span_ner": (ours := recipe_figures(work, args.recipe, corpus, files, **fields))}
        if not args.no_baseline:
            encoder = args.baseline_encoder or CORPORA[corpus][0]
            theirs = classifier_figures(work, encoder, files, ours["cpu_minutes"])
            figures["token_classifier"] = theirs
            leads.append(ours["f1"] - theirs["f1"])
            if is_default and args.split == "test":
                publish(corpus, figures, args.json)
        rows += [
            [corpus, name, f"{f['f1']:.2%}", f"{f['cpu_minutes']:.1f}", f["epochs"], f["encoder"]]
            for name, f in figures.items()
        ]
    print(plain_table(rows))
    if leads:
        ahead = sum(lead > 0 for lead in leads)
        print(f"\nAhead on {ahead} of {len(leads)}, by {100 * fmean(leads):+.2f} F1 on average.")


def _value(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


if __name__ == "__main__":
    main()
