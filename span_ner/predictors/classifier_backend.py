"""Runs a transformers token classifier for a `Tagger`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import transformers

from span_ner.common.scratch import scratch_folder
from span_ner.errors import UserError
from span_ner.modules.cpu_kernels import use_cpu_kernels
from span_ner.modules.devices import torch_device
from span_ner.modules.embedders.fetching import fetch_config, fetching, save_encoder_files
from span_ner.modules.embedders.pretrained import encoder_window
from span_ner.predictors.torch_backend import batch_pieces_for
from span_ner.processing.batching import piece_arrays
from span_ner.processing.decoders import GreedyDecoder, HasDecoder
from span_ner.processing.decoding import ScoredSpan
from span_ner.processing.passages import Passage, PassageBuilder, PassageSettings
from span_ner.processing.separate_words import SeparateWordEncoder
from span_ner.processing.tag_scheme import TagScheme
from span_ner.processing.thresholds import Threshold
from span_ner.processing.words import NEWEST_WORD_RULES
from span_ner.storage.classifiers import TOKENIZER, classifier_tags, shown_name
from span_ner.tagger import POOL_BATCHES

MAX_WINDOW = 512


class ClassifierBackend(HasDecoder):
    """A `Backend` around the folder of a `...ForTokenClassification`."""

    pool_batches = POOL_BATCHES
    reads_ahead = False
    trained_flat = True
    multi_label = False
    max_width: int | None = None
    cpu_bf16 = False  # a teacher sets it: nearly the same scores, sooner

    def __init__(self, folder: Path, device: str | int | None = None) -> None:
        self.scheme = TagScheme(classifier_tags(folder))
        self.labels = self.scheme.labels
        self.metric_configs: list[Any] = []
        self.decoder = GreedyDecoder("flat")
        self.device = torch.device(torch_device(device))
        self.batch_pieces = batch_pieces_for(self.device)
        try:
            config = _stock_config(folder)
            self.builder = _builder(folder, config)
            self.model = _load_model(folder, config, len(self.scheme.tags)).to(self.device)
            use_cpu_kernels(self.model)
        except UserError as error:
            cause = str(error).partition("\n")[0].replace(f"the encoder {str(folder)!r}", "it")
            raise UserError(f"{shown_name(folder)}: {cause}") from error

    def score(self, passages: Sequence[Passage], threshold: Threshold) -> list[list[ScoredSpan]]:
        arrays = piece_arrays(passages)
        ids, mask = (torch.from_numpy(arrays[key]) for key in ("piece_ids", "piece_mask"))
        ids = ids.masked_fill(~mask, getattr(self.model.config, "pad_token_id", None) or 0)
        with torch.inference_mode(), torch.autocast("cpu", torch.bfloat16, enabled=self.cpu_bf16):
            output = self.model(
                input_ids=ids.to(self.device), attention_mask=mask.long().to(self.device)
            )
        return self.scheme.spans(passages, output.logits.float().cpu().numpy(), threshold)


def _stock_config(folder: Path) -> Any:
    """Its config, if transformers has the model's class, without what could name code to run."""
    with fetching(str(folder)):
        values, _ = transformers.PreTrainedConfig.get_config_dict(folder)
    classes = values.get("architectures") or []
    has_code = "AutoModelForTokenClassification" in (values.get("auto_map") or {})
    if has_code or not all(hasattr(transformers, each) for each in classes):
        raise UserError(
            f"It needs code that transformers {transformers.__version__} does not have, and a "
            "model's own code is never run. Upgrade transformers, or choose another model."
        )
    config = fetch_config(str(folder))
    config._attn_implementation = None
    config.return_dict = True
    vars(config).pop("auto_map", None)
    return config


def _builder(folder: Path, config: Any) -> PassageBuilder:
    with scratch_folder() as files:
        save_encoder_files(str(folder), files, config)
        # Such models train on lone sentences. Context lowers their F1.
        settings = PassageSettings(
            passage_pieces=0,
            window=min(encoder_window(files), MAX_WINDOW),
            stops="none",
            word_rules=NEWEST_WORD_RULES,
        )
        return PassageBuilder(SeparateWordEncoder(files / TOKENIZER), settings)


def _load_model(folder: Path, config: Any, tags: int) -> Any:
    with fetching(str(folder)):
        model, report = transformers.AutoModelForTokenClassification.from_pretrained(
            folder,
            config=config,
            dtype=torch.float32,
            trust_remote_code=False,
            weights_only=True,
            output_loading_info=True,
            ignore_mismatched_sizes=True,  # to name them below
        )
    if wrong := sorted([*report["missing_keys"], *(key[0] for key in report["mismatched_keys"])]):
        raise UserError(
            f"Its weights do not fit a {type(model).__name__} with {tags} tags: "
            f"{wrong[0]} is missing, or has another shape."
        )
    pieces = torch.zeros(1, 4, dtype=torch.long)
    try:
        with torch.no_grad():
            model.eval()(input_ids=pieces, attention_mask=pieces + 1).logits.view(1, 4, tags)
    except Exception as error:  # each architecture fails in its own way
        raise UserError(f"A {type(model).__name__} needs more than text to tag.") from error
    return model
