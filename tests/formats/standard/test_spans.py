import csv
import io
import json
from pathlib import Path

import openpyxl
import pytest

from span_ner.errors import UserError
from span_ner.formats import ReadOptions
from span_ner.formats.detection.formats import recognise

CASES = Path(__file__).parents[3] / "fixtures" / "cases" / "annotations"
EXPECTED = [json.loads(line) for line in Path(f"{CASES}-expected.jsonl").read_text().splitlines()]
RIGHT = [(r["text"], [(e["start"], e["end"], e["label"]) for e in r["entities"]]) for r in EXPECTED]
CASE_NAMES = [
    *("annotator.json", "by-label.json", "edge-spaces.jsonl", "entity-rows.csv", "points.jsonl"),
    *("inclusive-ends.json", "other-keys.json", "spacy-offsets.json", "span-pair.json"),
    "word-spans.json",
]


def content(documents):
    return [(d.text, [entity.key for entity in d.entities]) for d in documents]


class Span:
    """One expected entity, in every way of counting. `i` and `j` are words, end exclusive."""

    def __init__(self, text, start, end, label):
        self.s, self.e, self.label, self.text = start, end, label, text[start:end]
        self.i, self.j = len(text[:start].split()), len(text[:end].split())


def each(make):
    """The expected documents as records, each made from its text and its spans."""
    return [make(text, [Span(text, *span) for span in spans]) for text, spans in RIGHT]


def listed(make, text_key="body", key="found"):
    return each(lambda text, spans: {text_key: text, key: list(map(make, spans))})


def worded(make):
    return each(lambda text, spans: {"toks": text.split(), "ents": list(map(make, spans))})


def tags(text, spans):
    found = ["O"] * len(text.split())
    for span in spans:
        found[span.i : span.j] = [f"B-{span.label}"] + [f"I-{span.label}"] * (span.j - span.i - 1)
    return found


def by_label(spans, make):
    return {span.label: [make(span)] for span in spans}


def table(rows, delimiter=","):
    stream = io.StringIO()
    csv.writer(stream, delimiter=delimiter).writerows(rows)
    return stream.getvalue()


def entity_rows(make, empty):
    rows = each(lambda text, spans: [[text, *make(s)] for s in spans] or [[text, *[""] * empty]])
    return [row for group in rows for row in group]


TRIPLES = listed(lambda s: [s.s, s.e, s.label])
JSON_SHAPES = {
    "keys in another language": listed(
        lambda s: {"anfang": s.s, "ende": s.e, "art": s.label}, "satz"
    ),
    "label first": listed(lambda s: [s.label, s.s, s.e]),
    "four values": listed(lambda s: [s.text, s.s, s.e, s.label], "text", "entities"),
    "a pair and a label": listed(lambda s: [[s.s, s.e], s.label]),
    "numbers as strings": listed(lambda s: {"start": str(s.s), "end": str(s.e), "tag": s.label}),
    "a range": listed(lambda s: {"charOffset": f"{s.s}-{s.e - 1}", "type": s.label}),
    "a length": listed(lambda s: {"offset": s.s, "length": s.e - s.s, "category": s.label}),
    "a start alone": listed(lambda s: {"begin": s.s, "phrase": s.text, "type": s.label}),
    "counted from 1": listed(lambda s: {"start": s.s + 1, "end": s.e, "label": s.label}),
    "inner objects": listed(lambda s: {"type": {"name": s.label}, "at": {"from": s.s, "to": s.e}}),
    "ids beside": listed(
        lambda s: {"id": s.s, "kb": "Q" + s.text, "b": s.s, "e": s.e, "type": s.label}
    ),
    "lists of one": listed(lambda s: {"type": s.label, "text": [s.text], "offsets": [[s.s, s.e]]}),
    "inclusive in the record's keys": listed(
        lambda s: {"start": s.s, "end": s.e - 1, "label": s.label}, "text", "entities"
    ),
    "inclusive in doccano's keys": listed(lambda s: [s.s, s.e - 1, s.label], "text", "label"),
    "words of a string": listed(lambda s: [s.i, s.j - 1, s.label], "text", "label"),
    "words with their text": worded(lambda s: {"s": s.i, "e": s.j, "w": s.text, "type": s.label}),
    "indices of words": worded(lambda s: {"position": list(range(s.i, s.j)), "type": s.label}),
    "both countings": listed(
        lambda s: (
            {"token_start": s.i, "token_end": s.j, "char_start": s.s, "char_end": s.e}
            | {"label": s.label}
        )
    ),
    "parallel lists": each(
        lambda text, spans: (
            {"text": text, "starts": [s.s for s in spans]}
            | {"ends": [s.e for s in spans], "labels": [s.label for s in spans]}
        )
    ),
    "an object of lists": each(
        lambda text, spans: {
            "text": text,
            "entities": {"span": [[s.s, s.e] for s in spans], "type": [s.label for s in spans]},
        }
    ),
    "by id": each(
        lambda text, spans: {
            "text": text,
            "marks": {f"T{s.s}": {"start": s.s, "end": s.e, "type": s.label} for s in spans},
        }
    ),
    "a key a label": each(lambda t, spans: {"text": t} | by_label(spans, lambda s: [s.s, s.e])),
    "in a string": [record | {"found": json.dumps(record["found"])} for record in TRIPLES],
    "wrapped twice": {"version": 2, "nlu": {"synonyms": [], "examples": TRIPLES}},
    "under data": [{"data": record} for record in TRIPLES],
    "records by id": {f"d{number}": record for number, record in enumerate(TRIPLES)},
    "columns": {key: dict(enumerate(r[key] for r in TRIPLES)) for key in ("body", "found")},
    "a record an entity": [
        dict(zip(("sentence", "start", "end", "label"), row, strict=True))
        for row in entity_rows(lambda s: [s.s, s.e, s.label], 3)
    ],
    "no offsets": listed(lambda s: {"text": s.text, "label": s.label}, "text", "entities"),
    "no offsets, other keys": listed(lambda s: {"name": s.text, "type": s.label}, "input", "ner"),
    "no offsets, pairs": listed(lambda s: [s.text, s.label], "text", "entities"),
    "no offsets, by label": each(
        lambda text, spans: {"text": text, "output": by_label(spans, lambda s: s.text)}
    ),
    "no offsets, by text": each(
        lambda text, spans: {"text": text, "entities": {s.text: s.label for s in spans}}
    ),
    "tags": each(lambda text, spans: {"mots": text.split(), "bio": tags(text, spans)}),
    "tags in a string": each(lambda text, spans: {"text": text, "y": " ".join(tags(text, spans))}),
    "tagged pairs": each(
        lambda text, spans: list(zip(text.split(), tags(text, spans), strict=True))
    ),
    "tagged objects": each(
        lambda text, spans: {
            "tokens": [
                {"orth": word, "ner": tag}
                for word, tag in zip(text.split(), tags(text, spans), strict=True)
            ]
        }
    ),
}
ROWS = entity_rows(lambda s: [s.label, s.text, s.s, s.e - 1], 4)
HEADER = ["Sentence", "Type", "Text", "Begin", "End"]
TABLES = {
    "a row an entity": [HEADER, *ROWS],
    "a title": [["Names in the news"], [], HEADER, *ROWS],
    "out of order": [HEADER, ROWS[0], *ROWS[3:], *ROWS[1:3]],
    "the text once": [HEADER, ROWS[0], *(["", *row[1:]] for row in ROWS[1:3]), *ROWS[3:]],
    "decimals": [["text", "start", "end", "label"]]
    + entity_rows(lambda s: [f"{s.s}.0", f"{s.e}.0", s.label], 3),
    "no offsets": [["text", "entity", "label"], *entity_rows(lambda s: [s.text, s.label], 2)],
    "a Python list": [["text", "entities"]]
    + each(lambda text, spans: [text, str([(s.s, s.e, s.label) for s in spans])]),
    "a JSON list": [["id", "text", "label"]]
    + each(
        lambda text, spans: [
            len(text),
            text,
            json.dumps([{"start": s.s, "end": s.e, "labels": [s.label]} for s in spans]),
        ]
    ),
    "triples": [["text", "tags"]]
    + each(lambda text, spans: [text, ",".join(f"{s.s}:{s.e}:{s.label}" for s in spans)]),
    "tags": [["text", "labels"], *each(lambda t, spans: [t, " ".join(tags(t, spans))])],
    "lists of tags": [["tokens", "ner_tags"]]
    + each(lambda text, spans: [str(text.split()), str(tags(text, spans))]),
    "arrays of tags": [["tokens", "ner_tags"]]
    + each(lambda t, spans: [str(part).replace(",", "") for part in (t.split(), tags(t, spans))]),
}


@pytest.mark.parametrize("name", CASE_NAMES)
def test_files_in_the_manner_of_public_corpora(name, read, notes):
    assert content(read(CASES / name)) == RIGHT
    assert not notes.skipped


@pytest.mark.parametrize("name", JSON_SHAPES)
def test_json_of_any_shape(name, save, read, notes):
    value = JSON_SHAPES[name]
    assert content(read(save(json.dumps(value, indent=1), "a.json"))) == RIGHT
    assert content(read(save(value if isinstance(value, list) else [value], "a.jsonl"))) == RIGHT
    assert not notes.skipped


@pytest.mark.parametrize("name", TABLES)
def test_tables_of_any_shape(name, save, tmp_path, read):
    assert content(read(save(table(TABLES[name]), "a.csv"))) == RIGHT
    assert content(read(save(table(TABLES[name], "\t"), "a.tsv"))) == RIGHT
    workbook = openpyxl.Workbook()
    for row in TABLES[name]:
        workbook.active.append(row)
    workbook.save(tmp_path / "a.xlsx")
    assert content(read(tmp_path / "a.xlsx")) == RIGHT


def test_it_says_what_it_chose(read, notes):
    read(CASES / "inclusive-ends.json")
    (line,) = notes.lines()
    assert (
        "'start_idx' and 'end_idx' that count characters, inclusive ends; labels in 'type'" in line
    )


WORDS = {"words": ["Ines", "Okafor", "joined", "us"]}
BANK = {"start": 0, "end": 4, "label": "ORG"}


@pytest.mark.parametrize(
    ("record", "flag", "options", "found"),
    [
        (
            WORDS | {"ents": [[0, 2, "PER"]]},
            "--ends",
            {"ends": "exclusive"},
            ("Ines Okafor", "PER"),
        ),
        (
            {"文": "北京大学很大", "ents": [[0, 3, "ORG"]]},
            "--ends",
            {"ends": "inclusive"},
            ("北京大学", "ORG"),
        ),
        (
            {"text": "Bank Oslo", "a": [BANK], "b": [BANK | {"start": 5, "end": 9}]},
            "--spans-field",
            {"spans_field": "b"},
            ("Oslo", "ORG"),
        ),
        (
            {"a": "Bank", "b": "Oslo", "ents": [BANK]},
            "--text-field",
            {"text_field": "b"},
            ("Oslo", "ORG"),
        ),
        (
            {"body": "Oslo", "ents": [[0, 4, "LOC", "city"]]},
            "--label-field",
            {"label_field": "4"},
            ("Oslo", "city"),
        ),
        (
            {"body": "Oslo", "ents": [[0, 4, 1]]},
            "--label-names",
            {"label_names": "A,B"},
            ("Oslo", "B"),
        ),
        (
            {"body": "Oslo", "ents": [BANK | {"user": 1}, BANK | {"user": 2, "label": "LOC"}]},
            "--annotator",
            {"annotator": "2"},
            ("Oslo", "LOC"),
        ),
        (
            {"body": "Oslo", "ents": {"ann": [BANK], "bo": [BANK | {"label": "LOC"}]}},
            "--annotator",
            {"annotator": "bo"},
            ("Oslo", "LOC"),
        ),
        (
            {"body": "antiosloism", "ents": [[4, 8, "LOC"]]},
            "--units",
            {"units": "characters", "ends": "exclusive"},
            ("oslo", "LOC"),
        ),
        (
            WORDS | {"x": ["B-PER", "O", "O", "O"], "y": ["O", "B-PER", "O", "O"]},
            "--tags-field",
            {"tags_field": "y"},
            ("Okafor", "PER"),
        ),
    ],
)
def test_an_ambiguity_names_the_option_that_settles_it(
    record, flag, options, found, save, entities
):
    path = save([record], "a.jsonl")
    with pytest.raises(UserError, match=f"a.jsonl.*{flag}"):
        entities(path)
    assert entities(path, **options) == [found]


@pytest.mark.parametrize(
    "record",
    [
        {"text": "Oslo is far away", "keywords": ["Oslo"], "tags": ["far"], "label": "travel"},
        {"text": "Oslo is far away", "image": {"width": 1, "height": 3, "type": "png"}},
        {"text": "Oslo is far away", "author": {"name": "Oslo", "role": "city"}},
        {"text": "Oslo is far away", "title": "Oslo", "category": "travel", "year": 1, "month": 2},
        {"text": "Oslo is", "tokens": [{"text": "Oslo", "start": 0, "end": 4, "pos": "NOUN"}]},
    ],
)
def test_other_keys_of_a_text_are_no_entities(record, save):
    assert recognise(save([record] * 4, "a.jsonl"), ReadOptions()) == "record"


def test_a_bad_entity_is_an_error_or_is_skipped(save, read, notes):
    records = listed(lambda s: {"b": s.s, "e": s.e, "mention": s.text, "type": s.label})
    records[2]["found"] += [{"b": 0, "e": 5, "mention": "Other", "type": "X"}, {"type": "X"}]
    path = save([*records, {"found": []}], "a.jsonl")
    with pytest.raises(UserError, match="line 3: an entity has None in 'b'"):
        read(path)
    assert content(read(path, skip_bad=True)) == RIGHT
    assert notes.skipped == {"bad entities": 2, "bad records": 1}


def test_a_broken_cell_is_an_error(save, read):
    rows = [*TABLES["a Python list"], ["Oslo", "[(0, 4, 'LOC'"]]
    with pytest.raises(UserError, match="line 5: 'entities' is .* must be a list"):
        read(save(table(rows), "a.csv"))


def test_spans_under_one_text_are_its_occurrences_or_its_parts(save, entities, notes):
    def entity(*texts, at):
        return {"type": "X", "text": list(texts), "offsets": at}

    found = [entity("left", at=[[0, 4], [25, 29]]), entity("arm", at=[[15, 18]])]
    found += [entity("left", "arm", at=[[0, 4], [15, 18]])]
    path = save([{"body": "left and right arm, then left", "ents": found}], "a.jsonl")
    assert entities(path) == [("left", "X"), ("arm", "X"), ("left", "X")]
    assert notes.skipped == {"discontinuous entities": 1}


def test_words_may_be_counted_in_each_sentence(save, entities):
    mentions = [[{"name": "Oslo", "pos": [1, 2], "sent_id": 1, "type": "LOC"}]]
    path = save([{"sents": [["It", "rained"], ["In", "Oslo"]], "vertexSet": mentions}], "a.jsonl")
    assert entities(path) == [("Oslo", "LOC")]


def test_ids_and_other_columns_are_kept(save, read):
    rows = [["id", "doc_id", "source", "text", "start", "end", "label"]]
    rows += [
        [1, "a", "web", "Oslo Bergen", 0, 4, "LOC"],
        [2, "a", "web", "Oslo Bergen", 5, 11, "LOC"],
    ]
    rows += [[3, "b", "mail", "Oslo Bergen", 0, 4, "ORG"]]
    documents = read(save(table(rows), "a.csv"))
    found = [(d.id, d.extra, len(d.entities)) for d in documents]
    assert found == [("a", {"source": "web"}, 2), ("b", {"source": "mail"}, 1)]


def test_a_second_list_of_entities_is_reported(save, read, notes):
    assert content(read(save([r | {"predicted": r["found"][:1]} for r in TRIPLES]))) == RIGHT
    assert notes.skipped == {"records' entities in 'predicted', which --spans-field reads": 2}


@pytest.mark.parametrize(("flag", "real"), [("is_entity", True), ("deleted", False)])
def test_spans_that_a_flag_rejects_are_counted(flag, real, save, entities, notes):
    spans = [
        {"text": "Ines", "label": "PER", flag: real},
        {"text": "left", "label": "NONE", flag: not real},
    ]
    path = save(json.dumps([{"text": "Ines left Tartu.", "spans": spans}]), "a.json")
    assert entities(path) == [("Ines", "PER")]
    assert any(f"spans that '{flag}' says are no entities: 1" in line for line in notes.lines())


def test_a_list_of_the_files_labels_is_not_its_entities(save, entities):
    texts = ["Ines left.", "Omar came back.", "Anna stayed."]
    spans = [{"entity": "person", "startPos": 0, "endPos": 3}]
    project = {
        "name": "person-finder",
        "entities": [{"name": "person", "roles": ["to", "from"]}],
        "utterances": [{"text": text, "entities": spans} for text in texts],
    }
    assert entities(save(json.dumps(project), "a.json")) == [(t[:4], "person") for t in texts]


def test_copies_of_a_text_with_other_spaces_are_one_document(save, read):
    rows = ["text,start,end,label", "Ines left Tartu,0,4,PER", "Ines\xa0left Tartu ,10,15,LOC"]
    [document] = read(save("\n".join(rows), "a.csv"))
    assert [entity.text for entity in document.entities] == ["Ines", "Tartu"]


def test_an_id_is_never_taken_for_a_text_with_no_letters(save, entities):
    spans = [{"from": 0, "to": 3, "kind": "CODE"}]
    records = [{"id": f"doc {n}", "text": f"{n}00 200", "found": spans} for n in (1, 2, 3)]
    assert entities(save(records)) == [("100", "CODE"), ("200", "CODE"), ("300", "CODE")]
