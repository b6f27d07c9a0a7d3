"""Loads a transformer by name, and keeps its tokenizer and config with the run."""

import hashlib
import json
import shutil
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer, models, pre_tokenizers

from span_ner.common.scratch import process_folder
from span_ner.errors import UserError
from span_ner.modules.embedders.fetching import fetch_config, fetching, save_encoder_files
from span_ner.storage.assets import asset

# The lists in a transformer's config that are as long as its layers only by chance.
_OTHER_LISTS = ("architectures", "eos_token_id", "pos_att_type")


def encoder_files(
    name: str | None, serialization_dir: str | None, source: Path | None = None
) -> Path:
    """A folder with the transformer's `tokenizer.json` and `config.json`.

    With no name, the tokenizer makes one piece of each word. A `source` is such a folder, which is
    copied so that nothing is fetched.
    """

    def fill(folder: Path) -> None:
        if source is not None:
            shutil.copytree(source, folder, dirs_exist_ok=True)
        elif name is None:
            _save_word_tokenizer(folder)
        else:
            save_encoder_files(name, folder, fetch_config(name))

    # With no run, a process may see several encoders.
    home = serialization_dir or process_folder() / hashlib.sha256(ascii(name).encode()).hexdigest()
    return asset(home, "encoder", fill)


def encoder_window(folder: Path) -> int:
    """The most pieces that it takes. Two are left free, as RoBERTa cannot use its first two."""
    config = json.loads((folder / "config.json").read_bytes())
    return config.get("max_position_embeddings", 514) - 2


def mask_piece(name: str, serialization_dir: str | None) -> int:
    """The id of the piece that hid a word in pretraining, or else of the unknown piece."""
    tokenizer = Tokenizer.from_file(str(encoder_files(name, serialization_dir) / "tokenizer.json"))
    for piece in ("[MASK]", "<mask>", "[UNK]", "<unk>"):
        if (index := tokenizer.token_to_id(piece)) is not None:
            return index
    raise UserError(f"The encoder {name!r} has no mask piece. Set name_dropout=0.")


def stored_config(folder: Path) -> Any:
    """The transformer's config, without what could name code to download or run."""
    from transformers import AutoConfig

    config = AutoConfig.from_pretrained(folder, trust_remote_code=False)
    config._attn_implementation = None
    vars(config).pop("auto_map", None)
    return config


def load_transformer(
    name: str,
    serialization_dir: str | None,
    attention_dropout: float | None = None,
    depth: int | None = None,
    load_pretrained: bool = True,
) -> Any:
    """Without `load_pretrained` its weights are random, for stored ones to replace."""
    import torch
    from transformers import AutoModel

    config = stored_config(encoder_files(name, serialization_dir))
    for key in ("attention_probs_dropout_prob", "attention_dropout"):
        if attention_dropout is not None and hasattr(config, key):
            setattr(config, key, attention_dropout)
    if depth is not None:
        _keep_layers(name, config, depth)
    options = {"dtype": torch.float32, "trust_remote_code": False}
    if not load_pretrained:
        return _encoder_of(AutoModel.from_config(config, **options))
    with fetching(name) as source:
        whole, report = AutoModel.from_pretrained(
            source, config=config, output_loading_info=True, **options
        )
    transformer = _encoder_of(whole)
    used = set(transformer.parameters())
    missing = [n for n, p in whole.named_parameters() if p in used and n in report["missing_keys"]]
    _check_encoder(name, transformer, missing)
    return transformer


def train_highest(transformer: Any, count: int) -> None:
    """Freeze all but the highest `count` layers. One with no more than that trains whole."""
    from torch import nn

    if count < 1:
        raise UserError(f"trained_layers is {count}; give 1 or more, or set fine_tune=false.")
    depth = transformer.config.num_hidden_layers
    lists = (module for module in transformer.modules() if isinstance(module, nn.ModuleList))
    layers = next((each for each in lists if len(each) == depth), ())  # none if they share weights
    if count < len(layers):
        transformer.requires_grad_(False)
        for layer in layers[-count:]:
            layer.requires_grad_(True)


def same_tokenizer(one_run: Path, other_run: Path) -> bool:
    one, other = (
        json.loads((run / "assets/encoder/tokenizer.json").read_bytes())["model"]
        for run in (one_run, other_run)
    )
    return one == other


def _save_word_tokenizer(folder: Path) -> None:
    tokenizer = Tokenizer(models.WordLevel({"[UNK]": 0}, unk_token="[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.save(str(folder / "tokenizer.json"))
    (folder / "config.json").write_text("{}")


def _keep_layers(name: str, config: Any, depth: int) -> None:
    """Keep the lowest, as dropping from the top costs the least (Sajjad et al. 2020)."""
    if not 1 <= depth <= config.num_hidden_layers:
        layers = config.num_hidden_layers
        raise UserError(f"The encoder {name!r} has {layers} layers, so it cannot keep {depth}.")
    for key, value in list(vars(config).items()):  # such as Longformer's attention_window
        is_per_layer = isinstance(value, list | tuple) and len(value) == config.num_hidden_layers
        if is_per_layer and key not in _OTHER_LISTS:
            setattr(config, key, value[:depth])
    config.num_hidden_layers = depth


def _encoder_of(model: Any) -> Any:
    """Without a pooler or, as in T5, a decoder: distributed training refuses unused weights."""
    if hasattr(model, "encoder") and hasattr(model, "decoder"):
        return model.encoder
    if getattr(model, "pooler", None) is not None:
        model.pooler = None
    return model


def _check_encoder(name: str, transformer: Any, missing_weights: list[str]) -> None:
    import torch

    kind = transformer.config.model_type
    if missing_weights:
        raise UserError(
            f"The encoder {name!r} lacks {len(missing_weights)} of the weights of a {kind} model, "
            f"such as {missing_weights[0]}. Check that its config.json belongs to its weights."
        )
    pieces = torch.zeros(1, 4, dtype=torch.long)
    try:
        with torch.no_grad():
            output = transformer(input_ids=pieces, attention_mask=pieces == 0)
        output.last_hidden_state.view(*pieces.shape, transformer.config.hidden_size)
    except Exception as error:  # each architecture fails in its own way
        raise UserError(
            f"The encoder {name!r} is a {kind} model, which does not turn each word piece into a "
            "vector. Choose a text encoder, such as BERT, RoBERTa, ModernBERT or T5."
        ) from error
