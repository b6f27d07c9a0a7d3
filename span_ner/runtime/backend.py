"""Runs an exported folder for a `Tagger`."""

from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from pathlib import Path

import numpy as np

from span_ner.common.devices import thread_count
from span_ner.processing.batching import labelled_spans, piece_arrays, sentence_groups
from span_ner.processing.decoders import Decoder, HasDecoder, decoder_names
from span_ner.processing.decoding import ScoredSpan
from span_ner.processing.passages import Passage, PassageBuilder, PassageSettings
from span_ner.processing.pieces import PieceEncoder
from span_ner.processing.separate_words import SeparateWordEncoder
from span_ner.processing.tag_scheme import TagScheme
from span_ner.processing.thresholds import (
    NO_THRESHOLD,
    Threshold,
    override_threshold,
    threshold_passes,
)
from span_ner.runtime.folder import (
    ENCODER,
    HEAD,
    MULTI_LABEL,
    TOKENIZER,
    listed_file,
    read_manifest,
)
from span_ner.runtime.plugins import import_decoder
from span_ner.runtime.sessions import CPU, Graph, choose_provider
from span_ner.runtime.word_inputs import load_word_inputs
from span_ner.tagger import POOL_BATCHES

CPU_RUN_PIECES, GPU_RUN_PIECES = 256, 16_384  # the most pieces in one call of the encoder
# The encoder evicts the head from a CPU's caches, which doubles the head's time. So the encoder
# takes several runs in a row, and then the head does.
CPU_RUNS_AHEAD = 16
BATCH_PIECES_PER_THREAD = 4_096
CPU_POOL_BATCHES = 1  # there is no padding to save, and the threads should get work soon
MIN_SHARED_WIDTH = 768  # a narrower encoder's products are too small to share among threads

Arrays = dict[str, np.ndarray]


class OnnxBackend(HasDecoder):
    """A `Backend` around an exported folder.

    The encoder is never given padding: a run is passages of one length, so it needs no mask.

    In int8 a run is one passage. Activations are scaled by the range of the whole run, and
    rounding them magnifies the least difference, so only thus does a passage score the same
    whatever it is tagged with.

    With a narrow encoder each thread takes whole runs; with a wide one, all work on each run.

    A token classifier's passages are single sentences. Its int8 graph scales each piece by itself,
    so they share runs, and each thread takes whole runs.
    """

    def __init__(
        self, folder: Path, device: str | int | None = None, include_package: Sequence[str] = ()
    ) -> None:
        manifest = read_manifest(folder)
        for name in decoder_names(manifest.decoder) if manifest.decoder else ():
            import_decoder(name, include_package)
        self.labels = manifest.labels
        self.decoder = Decoder.from_config(manifest.decoder or "greedy", manifest.clash)
        self.metric_configs = manifest.metrics
        self.trained_flat = manifest.trained_flat
        self.max_width = manifest.max_width
        self.threshold = manifest.threshold
        self.int8 = manifest.int8

        provider = choose_provider(device, manifest.int8)
        threads = thread_count()
        is_shared = manifest.encoder_width >= MIN_SHARED_WIDTH and not manifest.tags
        per_run = threads if is_shared else 1
        self.encoder = Graph(listed_file(folder, manifest, ENCODER), provider, per_run)
        self.head: Graph | TagScheme
        if manifest.tags:
            self.head, self.multi_label = TagScheme(manifest.tags), False
        else:
            self.head = Graph(listed_file(folder, manifest, HEAD), provider, threads=1)
            self.multi_label = MULTI_LABEL in self.head.metadata
        on_cpu = provider[0] == CPU
        self.workers = threads // per_run if on_cpu else 1
        self.run_pieces = CPU_RUN_PIECES if on_cpu else GPU_RUN_PIECES
        self.runs_ahead = CPU_RUNS_AHEAD if on_cpu else 1
        self.batch_pieces = max(self.run_pieces, self.workers * BATCH_PIECES_PER_THREAD)
        self.pool_batches = CPU_POOL_BATCHES if on_cpu and not manifest.tags else POOL_BATCHES
        self.reads_ahead = threads > 1

        piece_encoder = SeparateWordEncoder if manifest.tags else PieceEncoder
        pieces = piece_encoder(listed_file(folder, manifest, TOKENIZER))
        self.builder = PassageBuilder(pieces, PassageSettings(**manifest.passages))
        self.word_inputs = load_word_inputs(folder, manifest)

    def score(self, passages: Sequence[Passage], threshold: Threshold) -> list[list[ScoredSpan]]:
        own = None if self.threshold == NO_THRESHOLD else self.threshold
        threshold = override_threshold(own, threshold)
        runs = self._runs(passages)
        waiting = iter(runs)  # each thread takes the next run when it is free
        found: list[list[ScoredSpan]] = [[] for _ in passages]

        def encode(run: list[int]) -> tuple[list[int], Arrays]:
            return run, self._encode([passages[index] for index in run])

        def work(_: int) -> None:
            while encoded := list(map(encode, islice(waiting, self.runs_ahead))):
                for run, vectors in encoded:
                    scored = self._spans([passages[index] for index in run], vectors, threshold)
                    for index, spans in zip(run, scored, strict=True):
                        found[index] = spans

        if (workers := min(self.workers, len(runs))) > 1:
            with ThreadPoolExecutor(workers) as pool:
                list(pool.map(work, range(workers)))
        else:
            work(0)
        return found

    def _runs(self, passages: Sequence[Passage]) -> list[list[int]]:
        """Indices of passages. The longest come first, so that the threads finish together."""
        by_length = defaultdict(list)
        for index, passage in enumerate(passages):
            by_length[len(passage.pieces.ids)].append(index)
        alone = self.int8 and isinstance(self.head, Graph)
        runs = []
        for length, indices in sorted(by_length.items(), reverse=True):
            size = 1 if alone else max(1, self.run_pieces // length)
            runs += [indices[start : start + size] for start in range(0, len(indices), size)]
        return runs

    def _encode(self, passages: list[Passage]) -> Arrays:
        words = {name: make(passages) for name, make in self.word_inputs.items()}
        return self.encoder(piece_arrays(passages) | words)

    def _spans(
        self, passages: list[Passage], vectors: Arrays, threshold: Threshold
    ) -> list[list[ScoredSpan]]:
        if isinstance(self.head, TagScheme):
            return self.head.spans(passages, vectors["logits"], threshold)
        spans: list[list[ScoredSpan]] = [[] for _ in passages]
        for group in sentence_groups(passages):
            sentences = {"word_indices": group.word_indices, "mask": group.mask}
            for least, floors in threshold_passes(threshold, self.labels):
                limit = np.array(NO_THRESHOLD if least is None else least, dtype=np.float32)
                found = self.head(vectors | sentences | {"threshold": limit})
                columns = (found[name] for name in ("spans", "scores", "ranks"))
                group.add_to_passages(labelled_spans(columns, self.labels, floors), spans)
        return spans
