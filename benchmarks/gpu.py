"""A short timing of training and tagging on a GPU. It needs no network and no corpus.

    python -m benchmarks.gpu [--device 0]

The encoder has the size of BERT-base and random weights, and the text is the sample corpus,
repeated. So the speeds are real, and the model is of no use.
"""

import argparse
import json
import os
import tempfile
import time
from contextlib import redirect_stdout
from pathlib import Path
from sys import stderr

import torch
from transformers import AutoConfig, AutoModel

import span_ner
from span_ner.commands.main import main
from span_ner.common.files import shipped_folder
from span_ner.common.tables import markdown_table
from span_ner.modules.devices import torch_device
from tests.tiny_encoders import write_encoder

SAMPLE = shipped_folder("fixtures") / "sample_corpus" / "train.jsonl"
RECIPES = ("custom", "cpu/custom", "cpu/two_stage_genia", "biaffine_genia")


def write_random_encoder(texts: list[str], folder: Path, layers: int) -> None:
    write_encoder("bert", texts, folder)
    pieces = AutoConfig.from_pretrained(folder).vocab_size
    config = AutoConfig.for_model("bert", vocab_size=pieces, num_hidden_layers=layers)
    AutoModel.from_config(config).save_pretrained(folder)


def training_speed(recipe: str, home: Path, device: str) -> float:
    """Words a second over one epoch, with the first steps and the filling of any cache."""
    settings = {
        "train_data": home / "train.jsonl",
        "dev_data": "corpus:sample/dev",
        "encoder": home / "encoder",
        "vectors": "none",
        "train_on_dev": "false",
        "tune_threshold": "false",
        "epochs": 1,
        "min_epoch_steps": 0,
        "device": device,
    }
    if recipe == "biaffine_genia":
        settings["compiled_lstm"] = "true"  # its cell is otherwise a loop in Python
    config = shipped_folder("training_config") / f"{recipe}.jsonnet"
    flags = [f"--set={name}={value}" for name, value in settings.items()]
    if main(["train", str(config), "-s", str(home / recipe), *flags]):
        raise SystemExit(1)
    return json.loads((home / recipe / "metrics.json").read_text())["training_words_per_second"]


def tagging_speed(run: Path, texts: list[str], device: str) -> float:
    """Words a second. The threshold keeps an untrained model from finding every span."""
    tagger = span_ner.load(run, device=device, threshold=0.99)
    tagger.tag(texts[0])
    start = time.perf_counter()
    words = sum(len(document.text.split()) for document in tagger.pipe(texts))
    return words / (time.perf_counter() - start)


def run() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--device", default="0")
    parser.add_argument("--copies", type=int, default=50, help="of the sample corpus")
    parser.add_argument("--layers", type=int, default=12, help="of the encoder")
    args = parser.parse_args()
    device = torch_device(args.device)
    lines = SAMPLE.read_text("utf-8").splitlines()
    texts = [json.loads(line)["text"] for line in lines]
    rows = [["Recipe", "Training, words a second", "Tagging, words a second"]]
    with tempfile.TemporaryDirectory() as name, redirect_stdout(stderr):
        home = Path(name)
        os.environ["SPAN_NER_CACHE"] = str(home / "cache")
        (home / "train.jsonl").write_text("\n".join(lines * args.copies), "utf-8")
        write_random_encoder(texts, home / "encoder", args.layers)
        for recipe in RECIPES:
            training = training_speed(recipe, home, args.device)
            tagging = tagging_speed(home / recipe, texts * args.copies, args.device)
            rows.append([recipe, f"{training:,.0f}", f"{tagging:,.0f}"])
    hardware = torch.cuda.get_device_name(device) if device.startswith("cuda") else device
    print(f"{hardware}, torch {torch.__version__}\n\n{markdown_table(rows)}")


if __name__ == "__main__":
    run()
