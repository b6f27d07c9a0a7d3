"""What the encoder is shown of layout and case, and spans that end inside words."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers, processors

from span_ner import Document, Entity
from span_ner.processing.passages import PassageBuilder, PassageSettings
from span_ner.processing.piece_spans import needs_piece_spans
from span_ner.processing.pieces import PieceEncoder

VOCABULARY = (
    "[UNK] [CLS] [SEP] . - a ann tom paris bonn based copenhagen cop ##en hagen ##based ##er"
    " 정 ##부 ##는 ##부는"
)


@pytest.fixture(scope="module")
def builder(tmp_path_factory):
    ids = {piece: index for index, piece in enumerate(VOCABULARY.split())}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.BertNormalizer(strip_accents=False)
    tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
    tokenizer.post_processor = processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1))
    file = tmp_path_factory.mktemp("tokenizer") / "tokenizer.json"
    tokenizer.save(str(file))
    return lambda **fields: PassageBuilder(PieceEncoder(file), PassageSettings(**fields))


def shown(builder, document):
    passages = builder.build(Document(document) if isinstance(document, str) else document)
    spelled = (map(VOCABULARY.split().__getitem__, p.pieces.ids[1:-1]) for p in passages)
    return " / ".join(map(" ".join, spelled))


@pytest.mark.parametrize(
    ("text", "fields", "wanted"),
    [
        ("Ann\tParis\nTom.\nBonn", {}, "ann . paris . tom . bonn ."),
        ("Ann\nTom", {"passage_pieces": 0}, "ann . / tom ."),
        ("Ann\nTom", {"unit": "paragraph"}, "ann . tom ."),
        ("Ann\nTom", {"line_breaks": "never"}, "ann tom"),
        ("Ann\nTom", {"stops": "none"}, "ann tom"),
        ("Ann", {}, "ann"),
        ("Ann", {"stops": "all"}, "ann ."),
        ("Paris🎉 a🎉Tom", {}, "paris [UNK] a [UNK] tom"),
        ("Copen-\r\n  hagen Bonn-\nbased", {"line_breaks": "never"}, "copenhagen bonn - based"),
    ],
)
def test_what_the_encoder_is_shown(builder, text, fields, wanted):
    assert shown(builder(**fields), text) == wanted


@pytest.mark.parametrize(
    ("fields", "words", "pieces"),
    [
        ({"piece_spans": True, "word_rules": 3}, ["정", "부", "는"], "정 ##부 ##는"),
        ({"piece_spans": True, "word_rules": 2}, ["정", "부는"], "정 ##부는"),
        ({"piece_spans": False, "word_rules": 3}, ["정부는"], "정 ##부는"),
    ],
)
def test_a_korean_name_can_end_before_its_particle(builder, fields, words, pieces, tmp_path):
    own = builder(**fields)
    own.encoder.tokenizer.save(str(tmp_path / "exported.json"))
    exported = PassageBuilder(PieceEncoder(tmp_path / "exported.json"), own.settings)
    for each in (own, exported):
        assert each.build(Document("정부는"))[0].words == words
        assert shown(each, "정부는") == pieces


def test_a_unigram_encoder_parts_a_korean_ending_too(tmp_path):
    vocabulary = ["<unk>", "▁a", "▁한국", "부", "는", "부는"]
    tokenizer = Tokenizer(models.Unigram([(piece, -1.0) for piece in vocabulary], unk_id=0))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
    tokenizer.save(str(file := tmp_path / "tokenizer.json"))
    for rules, words, ids in [
        (2, ["한국", "부는"], [2, 5]),
        (3, ["한국", "부", "는"], [2, 3, 4]),
        (3, ["한국", "부", "는"], [2, 3, 4]),  # from the file that the last one saved
    ]:
        own = PassageBuilder(
            PieceEncoder(file), PassageSettings(piece_spans=True, word_rules=rules)
        )
        (passage,) = own.build(Document("한국부는"))
        assert (passage.words, passage.pieces.ids) == (words, ids)
        own.encoder.tokenizer.save(str(file))


def test_given_sentences_get_a_stop_only_if_asked(builder):
    document = Document.from_words([["Ann"], ["Tom", "."]])
    assert shown(builder(), document) == "ann tom ."
    assert shown(builder(stops="all"), document) == "ann . tom ."


def test_split_hyphens_cuts_a_compound_at_a_lines_end_but_no_broken_word(builder):
    (passage,) = builder(split_hyphens=True).build(Document("Bonn-\nbased Copen-\nhagen"))
    assert passage.words == ["Bonn", "-", "based", "Copenhagen"]
    assert passage.offsets == [(0, 4), (4, 5), (6, 11), (12, 24)]


def test_piece_spans_cut_words_and_leave_the_pieces(builder):
    text = "Ann, a Bonner"
    (passage,) = builder(piece_spans=True).build(Document(text))
    assert passage.words == ["Ann", ",", "a", "Bonn", "er"]
    assert shown(builder(piece_spans=True), text) == shown(builder(), text)


@pytest.mark.parametrize(("end", "needed"), [(4, True), (6, False), (2, False)])
def test_piece_spans_are_needed_only_where_they_help(builder, end, needed):
    assert needs_piece_spans(builder(), [Document("Bonner", [Entity(0, end, "LOC")])]) is needed


def test_a_share_of_passages_is_in_another_case_with_the_same_offsets(builder):
    document = Document.from_words([["Ann", str(number)] for number in range(200)])
    cutter = builder(passage_pieces=0)
    plain, varied = cutter.build(document), cutter.build(document, case_fraction=0.5)
    assert [p.offsets for p in varied] == [p.offsets for p in plain]
    firsts = [(passage.words[0], passage.pieces.shapes[1]) for passage in varied]
    assert set(firsts) == {("ann", 1), ("ANN", 2), ("Ann", 3)}
    assert 80 < firsts.count(("Ann", 3)) < 120


@pytest.mark.parametrize("family", ["bert", "roberta", "xlm-roberta"])
@settings(derandomize=True, max_examples=80, database=None, deadline=None)
@given(st.lists(st.characters() | st.sampled_from([*"\n\t .🎉한", "-\n", "mayor", "Lisbon"])))
def test_pieces_of_words_index_the_untouched_text(tiny_encoder, family, parts):
    text = "".join(parts)
    encoder = PieceEncoder(tiny_encoder(family) / "tokenizer.json")
    fields = {"word_rules": 2, "window": 40, "margin": 4, "max_words": 1000}

    def covered(piece_spans):
        cutter = PassageBuilder(encoder, PassageSettings(**fields, piece_spans=piece_spans))
        passages = cutter.build(Document(text), case_fraction=0.5)
        for pieces in (passage.pieces for passage in passages):
            assert 1 <= min(pieces.first) <= max(pieces.last) < len(pieces.ids) - 1 < 40
        offsets = {word for passage in passages for word in passage.offsets}
        return sorted(i for start, end in offsets for i in range(start, end) if text[i].isalnum())

    letters = [index for index, character in enumerate(text) if character.isalnum()]
    assert covered(True) == covered(False) == letters
