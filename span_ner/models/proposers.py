"""Where the second stage gets its regions from."""

import shutil
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Self

import torch
from allennlp.common import Params, Registrable
from allennlp.data import TextFieldTensors, Vocabulary
from allennlp.models import Model
from allennlp.models.archival import get_weights_path
from allennlp.models.model import remove_keys_from_params
from allennlp.nn.util import read_state_dict
from torch import Tensor, nn

from span_ner.dataset_readers.fields import PassageBatch
from span_ner.errors import UserError
from span_ner.models.region_proposer import RegionProposer
from span_ner.modules.embedders.pretrained import same_tokenizer
from span_ner.modules.encoders.word_encoder import Sentences, WordEncoder
from span_ner.modules.losses.totals import Losses
from span_ner.modules.regions.proposal_heads import ProposalHeads
from span_ner.modules.regions.region_memory import RegionMemory, sentence_keys
from span_ner.storage.archives import opened
from span_ner.storage.assets import asset
from span_ner.storage.migration import stored_config


class Proposer(nn.Module, Registrable):
    """The first stage, as the second one holds it."""

    max_width: int | None

    def prepare(
        self, groups: Iterator[Sentences], batch: PassageBatch, words: TextFieldTensors | None
    ) -> Iterator[Sentences]:
        """The second stage's sentences, with what `forward` needs."""
        return groups

    def word_encoders(self) -> dict[str, WordEncoder]:
        """Its own encoders, as in `SpanModel.word_encoders`."""
        return {}

    def forward(self, sentences: Sentences, targets: Tensor | None) -> tuple[Tensor, Losses]:
        """The proposed regions, (sentences, words, words), and its losses if it trains."""
        raise NotImplementedError


@Proposer.register("shared")
class SharedProposer(Proposer):
    """Proposal heads on the second stage's own encoder, trained together with it."""

    def __init__(
        self,
        input_dim: int,
        max_width: int | None = None,
        class_weights: tuple[float, float] = (0.5, 0.5),
    ) -> None:
        super().__init__()
        self.heads = ProposalHeads(input_dim, max_width, class_weights)
        self.max_width = max_width

    def forward(self, sentences: Sentences, targets: Tensor | None) -> tuple[Tensor, Losses]:
        logits = self.heads(sentences.vectors, sentences.mask)
        proposed, _ = self.heads.propose(logits, sentences.mask)
        if targets is None:
            return proposed, {}
        return proposed, self.heads.losses(logits, sentences.mask, targets, sentences.coverage)


@Proposer.register("trained")
class TrainedProposer(Proposer):
    """A finished `region_proposer`, with an encoder of its own, as in the paper. It stays fixed.

    Its weights join the second stage's and its other files the run's assets, so the final
    archive needs nothing from `archive`. `command` says how to train it, if it is missing.
    Training remembers each sentence's regions, so that only its first epoch runs this encoder.
    """

    def __init__(
        self, serialization_dir: str, archive: str, command: str = "", load_pretrained: bool = True
    ) -> None:
        super().__init__()
        folder = asset(serialization_dir, "proposer", lambda draft: _copy(Path(archive), draft))
        config = stored_config(folder)
        vocabulary = Vocabulary.from_files(folder / "vocabulary")
        params = Params(config["model"])
        remove_keys_from_params(params, ["pretrained_file", "initializer", "metrics", "decoder"])
        model = Model.from_params(
            params, vocab=vocabulary, serialization_dir=str(folder), load_pretrained=False
        )
        if not isinstance(model, RegionProposer):
            raise UserError(f"{archive} is not a region_proposer. {command}")
        if load_pretrained:
            _check_fit(model, folder, Path(serialization_dir), archive)
            with opened(Path(archive)) as source:
                model.load_state_dict(read_state_dict(get_weights_path(source)))
        self.model = model.requires_grad_(False).eval()
        self.max_width = model.max_width
        self.remembers = False
        self.memory = RegionMemory()

    def train(self, mode: bool = True) -> Self:
        self.remembers = mode
        return super().train(False)

    def word_encoders(self) -> dict[str, WordEncoder]:
        return {"proposer_vectors": self.model.encoder}

    def prepare(
        self, groups: Iterator[Sentences], batch: PassageBatch, words: TextFieldTensors | None
    ) -> Iterator[Sentences]:
        embedded = None
        for sentences in groups:
            keys = sentence_keys(batch["passages"], sentences.group) if self.remembers else None
            proposed = None if keys is None else self.memory.recall(keys, sentences.mask)
            if proposed is None:
                if embedded is None:
                    with torch.no_grad():
                        embedded = self.model.encoder.embed(batch, None)
                vectors = self.model.encoder.read(embedded, sentences.group).vectors
                sentences = replace(sentences, proposer_vectors=vectors)
                if keys is not None:
                    proposed = self._propose(sentences)
                    self.memory.keep(keys, proposed)
            yield replace(sentences, proposed=proposed)

    def forward(self, sentences: Sentences, targets: Tensor | None) -> tuple[Tensor, Losses]:
        return (self._propose(sentences) if sentences.proposed is None else sentences.proposed), {}

    def _propose(self, sentences: Sentences) -> Tensor:
        logits = self.model.heads(sentences.proposer_vectors, sentences.mask)
        return self.model.heads.propose(logits, sentences.mask)[0]


def _copy(archive: Path, folder: Path) -> None:
    with opened(archive) as source:
        shutil.copyfile(source / "config.json", folder / "config.json")
        for name in ("vocabulary", "assets"):
            shutil.copytree(source / name, folder / name)


def _check_fit(model: RegionProposer, folder: Path, run: Path, archive: str) -> None:
    """Refuse a proposer that cannot read what the second stage's reader makes."""
    if not same_tokenizer(folder, run):
        raise UserError(
            f"The proposer {archive} has another tokenizer than the second stage. "
            "Give both encoders of one family, such as bert-base-cased and bert-large-cased."
        )
    if model.encoder.word_embedder is not None:
        raise UserError(
            f"The proposer {archive} reads characters or word vectors, which a trained proposer "
            "cannot. Train it without them, or use a shared proposer."
        )
