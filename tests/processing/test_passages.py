import random

import pytest
from transformers import AutoTokenizer

from span_ner import Document, Entity
from span_ner.processing.passages import PassageBuilder, PassageSettings
from span_ner.processing.pieces import PieceEncoder
from span_ner.processing.supervision import Reach, supervise

FAMILIES = ["bert", "roberta", "xlm-roberta", "modernbert"]
WORDS = ["the", "mayor", "Lisbon", "unquestionably", ",", "Zzyzx", "\x00", "é", "q" * 90]


@pytest.fixture
def builder(tiny_encoder):
    def make(family="bert", **settings):
        encoder = PieceEncoder(tiny_encoder(family) / "tokenizer.json")
        return PassageBuilder(encoder, PassageSettings(**settings))

    return make


@pytest.mark.parametrize("family", FAMILIES)
def test_pieces_are_those_of_running_text(builder, tiny_encoder, family):
    text = "The mayor (of Lisbon), unquestionably, didn't leave. Kenya's pilots flew on to Zzyzx."
    (passage,) = builder(family).build(Document(text))
    reference = AutoTokenizer.from_pretrained(tiny_encoder(family))(
        " " + text, return_offsets_mapping=True
    )
    assert passage.pieces.ids == reference["input_ids"]
    pieces = passage.pieces
    for (start, end), first, last in zip(passage.offsets, pieces.first, pieces.last, strict=True):
        assert reference["offset_mapping"][first][0] <= start + 1
        assert start + 1 < reference["offset_mapping"][first][1]
        assert (
            reference["offset_mapping"][last][0] < end + 1 <= reference["offset_mapping"][last][1]
        )


@pytest.mark.parametrize("family", FAMILIES)
def test_special_pieces_can_be_left_out(builder, family):
    document = Document("The mayor of Lisbon, unquestionably, left.")
    usual, bare = builder(family), builder(family, special_pieces=False)
    marked, plain = (each.build(document)[0].pieces for each in (usual, bare))
    assert (plain.ids, plain.shapes) == (marked.ids[1:-1], marked.shapes[1:-1])
    assert plain.first == [piece - 1 for piece in marked.first]
    assert plain.last == [piece - 1 for piece in marked.last]
    assert bare.room == usual.room + 2


def test_a_word_that_gives_no_piece_is_unknown(builder):
    bert = builder()
    (passage,) = bert.build(Document.from_words([["\x07", "the", "\u200b"]]))
    ids = [passage.pieces.ids[piece] for piece in passage.pieces.first]
    assert ids[0] == ids[2] == bert.encoder.unknown_id != ids[1]


@pytest.mark.parametrize("family", FAMILIES)
def test_passages_fit_the_window_and_every_span_has_one_owner(builder, family):
    rng = random.Random(1)
    for _ in range(25):
        settings = {
            "window": rng.choice([32, 64, 200]),
            "passage_pieces": rng.choice([0, 20, 500]),
            "margin": rng.choice([0, 5, 100]),
            "max_words": rng.choice([2, 9, 256]),
        }
        sentences = [rng.choices(WORDS, k=rng.choice([1, 4, 40])) for _ in range(rng.randint(1, 5))]
        passages = builder(family, **settings).build(Document.from_words(sentences), None, 0.3)
        for passage in passages:
            pieces = passage.pieces
            assert len(pieces.ids) == len(pieces.shapes) <= settings["window"]
            assert len(pieces.first) == len(passage.words)
            assert 1 <= min(pieces.first) <= max(pieces.last) < len(pieces.ids) - 1
        segments = [segment for passage in passages for segment in passage.segments]
        position = 0
        for sentence in sentences:
            for start in range(position, position + len(sentence)):
                for end in range(start + 1, position + len(sentence) + 1):
                    (owner,) = [segment for segment in segments if segment.owns(start, end)]
                    assert end - start > 1 or owner.start <= start < owner.end
            position += len(sentence)


def test_an_entity_of_half_the_grid_is_within_reach_anywhere_in_an_endless_sentence(builder):
    words = ["the"] * 100
    cutter = builder(max_words=20)
    for start in range(91):
        document = Document.from_words([words], [(0, start, start + 10, "X")])
        reach = Reach()
        supervise(document, document.sentences, cutter.build(document), reach)
        assert (reach.total, dict(reach.unreachable)) == (1, {})


def test_margins_are_the_neighbouring_text_and_a_lone_sentence_has_none(builder):
    document = Document.from_words([["a", "b"], ["c"], ["d", "e"]])
    cutter = builder(passage_pieces=0, margin=1)

    def spelled(passage):
        return [cutter.encoder.tokenizer.id_to_token(piece) for piece in passage.pieces.ids]

    assert spelled(cutter.build(document)[1]) == ["[CLS]", "b", "c", "d", "[SEP]"]
    assert spelled(cutter.build(document, context_dropout=1)[1]) == ["[CLS]", "c", "[SEP]"]


def test_a_document_that_fits_the_full_window_is_one_passage(builder):
    cutter = builder(passage_pieces=2, fill_window=True)
    fits, over = (Document.from_words([["a"]] * n) for n in (cutter.room, cutter.room + 1))
    (whole,) = cutter.build(fits)
    assert len(whole.segments) == cutter.room
    assert {len(passage.words) for passage in cutter.build(over)} <= {1, 2}
    assert len(builder(passage_pieces=0, fill_window=True).build(fits)) == cutter.room


def test_every_gold_entity_counts_once_and_the_unreachable_are_named(builder):
    text = "aa bb cc dd ee ff. Gg hh."
    spans = [(0, 5, "A"), (0, 5, "B"), (3, 8, "A"), (9, 10, "A"), (15, 21, "A"), (0, 17, "A")]
    document = Document(text, [Entity(*span) for span in spans])
    cutter, reach = builder(), Reach(max_width=4)
    (gold,) = supervise(document, cutter.units(document), cutter.build(document), reach)
    assert sorted(gold.entities) == sorted(spans)
    assert reach.unreachable == {
        "is a second label on one span": 1,
        "crosses another entity": 1,
        "starts or ends inside a word": 1,
        "spans several sentences": 1,
        "is too wide": 1,
    }
    assert gold.targets == {0: {(0, 6): "A", (0, 2): "A", (1, 3): "A", (3, 4): "A"}}


def test_a_paragraph_unit_reaches_across_sentences(builder):
    document = Document("It is. So it is.", [Entity(3, 9, "CLAUSE")])
    cutter, reach = builder(unit="paragraph"), Reach()
    (gold,) = supervise(document, cutter.units(document), cutter.build(document), reach)
    assert gold.targets == {0: {(1, 4): "CLAUSE"}} and not reach.unreachable
