"""spaCy's English pipeline, and its span categoriser on the default convolutional encoder."""

import os
import random
from typing import Any

import spacy
from spacy.training import Example

from tagging_parts.common import MAX_ENTITY_WORDS, Budget, LineSystem, Span, annotated_lines

TRAINING_BATCH_LINES, BATCH_LINES = 32, 128
LEARNING_RATE = 2e-3
MIN_LINES_TO_SHARE = 1_000
OTHER_COMPONENTS = ["tok2vec", "tagger", "parser", "senter", "attribute_ruler", "lemmatizer"]


class Spancat(LineSystem):
    def __init__(self, model: str) -> None:
        self.nlp = spacy.load(model)

    def tag_lines(self, lines: list[str]) -> list[list[Span]]:
        # spaCy computes on one thread, and uses more cores through processes.
        processes = int(os.environ["OMP_NUM_THREADS"]) if len(lines) >= MIN_LINES_TO_SHARE else 1
        return [
            [(span.start_char, span.end_char, span.label_) for span in self.spans(doc)]
            for doc in self.nlp.pipe(lines, batch_size=BATCH_LINES, n_process=processes)
        ]

    def spans(self, doc: Any) -> Any:
        return doc.spans["sc"]


class Recognizer(Spancat):
    """A published pipeline's `ner` alone, which has an encoder of its own."""

    def __init__(self, model: str) -> None:
        self.nlp = spacy.load(model, exclude=OTHER_COMPONENTS)

    def spans(self, doc: Any) -> Any:
        return doc.ents


def train(
    texts: list[str], entities: list[list[Span]], folder: str, minutes: float, clock: str
) -> dict[str, Any]:
    spacy.util.fix_random_seed(0)
    nlp = spacy.blank("en")
    sizes = list(range(1, MAX_ENTITY_WORDS + 1))
    suggester = {"@misc": "spacy.ngram_suggester.v1", "sizes": sizes}
    nlp.add_pipe("spancat_singlelabel", config={"suggester": suggester, "allow_overlap": False})
    examples = []
    for line, spans in annotated_lines(texts, entities):
        gold = nlp.make_doc(line)
        gold.spans["sc"] = [gold.char_span(*span, alignment_mode="expand") for span in spans]
        examples.append(Example(nlp.make_doc(line), gold))
    optimizer = nlp.initialize(lambda: examples)

    budget, seen = Budget(minutes, clock), 0
    while budget.used < 1:
        random.shuffle(examples)
        for batch in spacy.util.minibatch(examples, TRAINING_BATCH_LINES):
            if budget.used >= 1:
                break
            optimizer.learn_rate = LEARNING_RATE * budget.rate_factor()
            budget.step(float(sum(nlp.update(batch, drop=0.1, sgd=optimizer).values())))
            seen += len(batch)
    nlp.to_disk(folder)
    return {"encoder": "spaCy's CNN", "steps": budget.steps, "epochs": seen / len(examples)}
