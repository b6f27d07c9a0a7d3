"""Each writer and its reader round-trip, with the format recognised from the content."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from span_ner.document import Document, Entity, Sentence
from span_ner.errors import UserError
from span_ner.formats import READERS, WRITERS, Notes, ReadOptions, read_documents, write_documents

quickly = settings(derandomize=True, database=None, deadline=None, max_examples=60)
LABELS = st.sampled_from(["PER", "per", "NP", "O", "creative-work", "Ört", "B-X", "7"])
PIECES = [
    "a",
    "Oslo",
    "O",
    "B-PER",
    "1",
    "#",
    '"',
    ",",
    ".",
    "🙂",
    "é",
    "e\u0301",
    "東",
    "\\n",
    "{",
]
BLANKS = [" ", " ", "\n", "\r\n", "\r", "\t", "\xa0", "\u2028", "\n\n"]


@st.composite
def raw_documents(draw):
    """No entity has white space at an edge, which reading trims."""
    text = "".join(draw(st.lists(st.sampled_from(PIECES + BLANKS), max_size=14)))
    offsets = st.integers(0, len(text))
    scores = st.none() | st.floats(0, 1)
    entities = [
        Entity(min(a, b), max(a, b), label, score=score)
        for a, b, label, score in draw(st.lists(st.tuples(offsets, offsets, LABELS, scores)))
        if (span := text[min(a, b) : max(a, b)]) and span == span.strip()
    ]
    id = draw(st.none() | st.integers(0, 9) | st.sampled_from(["a", "../b", "A"]))
    extra = draw(st.sampled_from([{}, {"meta": {"page": 1}}]))
    return Document(text, entities, id=id, extra=extra)


@st.composite
def worded_documents(draw):
    sentence = st.lists(st.sampled_from([*PIECES, "\xa0", "\x96"]), min_size=1, max_size=5)
    sentences = draw(st.lists(sentence, min_size=1, max_size=3))
    spans = []
    for index, words in enumerate(sentences):
        offsets = st.integers(0, len(words))
        for a, b, label in draw(st.lists(st.tuples(offsets, offsets, LABELS), max_size=4)):
            text = " ".join(words[min(a, b) : max(a, b)])
            spans += [(index, min(a, b), max(a, b), label)] * (a != b and text == text.strip())
    return Document.from_words(sentences, spans)


def round_trip(documents, format, notes=None, **options):
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "out" + WRITERS[format].suffix)
        write_documents(documents, path, format, notes or Notes())
        return list(read_documents(path, None, ReadOptions(**options), Notes()))


def content(document):
    return document.text, [entity.key for entity in document.entities]


@quickly
@given(st.lists(raw_documents() | worded_documents(), min_size=1, max_size=3))
def test_record(documents):
    assert round_trip(documents, "record") == documents


@quickly
@given(raw_documents(), st.sets(st.integers(0, 30)))
def test_record_keeps_any_word_boundaries(document, cuts):
    cuts = sorted(cut for cut in cuts if cut <= len(document.text))
    document.sentences = [Sentence([word]) for word in zip(cuts[::2], cuts[1::2], strict=False)]
    assert round_trip([document], "record") == [document]


@quickly
@given(st.lists(worded_documents(), min_size=1, max_size=3))
def test_conll(documents):
    assert round_trip(documents, "conll") == documents


@quickly
@given(raw_documents().filter(lambda document: document.text.strip()))
def test_conll_keeps_the_characters_of_raw_entities(document):
    def squeezed(documents):
        return sorted(("".join(e.text.split()), e.label) for d in documents for e in d.entities)

    assert squeezed(round_trip([document], "conll")) == squeezed([document])


@pytest.mark.parametrize("format", ["doccano", "label-studio", "prodigy", "spacy"])
@quickly
@given(data=st.data())
def test_annotation_tools(format, data):
    strategy = raw_documents()
    documents = data.draw(st.lists(strategy, min_size=1, max_size=3))
    # doccano has no copy of an entity's text to show how its offsets count.
    offsets = "code-points" if format == "doccano" else None
    found = round_trip(documents, format, offsets=offsets, unreviewed="gold")
    assert list(map(content, found)) == list(map(content, documents))
    assert [d.id for d in found] == [d.id for d in documents]
    assert [d.extra.get("meta") for d in found] == [d.extra.get("meta") for d in documents]


@quickly
@given(st.lists(raw_documents(), min_size=1, max_size=3))
def test_brat(documents):
    assert sorted(map(content, round_trip(documents, "brat"))) == sorted(map(content, documents))


def test_conll_reports_what_it_cannot_hold(notes):
    text = "Anti-Oslo talks end. Go  on"
    entities = [Entity(5, 9, "A B", score=0.5), Entity(16, 23, "X"), Entity(23, 25, "X")]
    (found,) = round_trip([Document(text, entities, id=1, extra={"a": 1})], "conll", notes)
    assert found.text == "Anti- Oslo talks end . Go on"
    assert [(e.text, e.label) for e in found.entities] == [("Oslo", "A_B"), ("end . Go", "X")]
    assert notes.skipped == {
        "ids, which the format cannot hold": 1,
        "other keys of a record, which the format cannot hold": 1,
        "scores, which the format cannot hold": 1,
        "entities that cover no word": 1,
    }
    assert len(notes.changed) == 4


def test_conll_words_cannot_forge_structure():
    document = Document.from_words([["-DOCSTART-", "a\tB-X", "b\n\nc"], ["d"]])
    (found,) = round_trip([document], "conll")
    assert (found.text, found.entities) == ("_DOCSTART- a_B-X b__c\nd", [])


@pytest.mark.parametrize("format", [name for name in WRITERS if name in READERS])
def test_half_a_surrogate_pair_keeps_the_offsets(format):
    (found,) = round_trip([Document("\ud83d Oslo", [Entity(2, 6, "GPE")])], format)
    assert [entity.key for entity in found.entities] == [(2, 6, "GPE")]


def test_brat_file_names_keep_ids_where_they_can(tmp_path, notes):
    documents = [Document("a", id=id) for id in ("x" * 100, "東" * 100, "../up", "A", "a")]
    write_documents(documents, tmp_path, "brat", notes)
    names = {path.stem for path in tmp_path.glob("*.ann")}
    assert names == {"x" * 100, "東" * 66, "_up", "A", "a-5"}
    assert {d.id for d in read_documents(tmp_path)} == {d.id for d in documents}


def test_brat_never_overwrites(tmp_path, save, notes):
    save("T1\tX 0 1\ta\n", "out/a.ann")
    with pytest.raises(UserError, match="new or empty folder"):
        write_documents([Document("a", id="a")], tmp_path / "out", "brat", notes)
