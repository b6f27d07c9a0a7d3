import pytest

from span_ner.errors import UserError

TEXT = "🙂🙂 Hi\r\nfrom Oslo today"
OSLO = [("Oslo", "GPE")]


def annotation(start, end, text="Oslo", label="GPE", **keys):
    value = {"start": start, "end": end, "text": text, "labels": [label]}
    return {"result": [{"type": "labels", "value": value}]} | keys


def task(*annotations, text="Oslo"):
    return {"data": {"text": text}, "annotations": list(annotations)}


@pytest.mark.parametrize("start", [12, 14, 11, 13, 18])
def test_the_entitys_text_settles_how_offsets_count(start, save, read):
    (document,) = read(save([task(annotation(start, start + 4), text=TEXT)]))
    assert (document.text, document.entities[0].key) == (TEXT, (12, 16, "GPE"))


def test_offsets_that_nothing_explains(save, read):
    with pytest.raises(UserError, match="line 1: .* says 'Oslo', but the text there is 'from'"):
        read(save([task(annotation(7, 11), text=TEXT)]))


def test_without_the_entitys_text_utf16_is_asked_about(save, entities):
    path = save([{"text": TEXT, "label": [[14, 18, "GPE"]]}])
    with pytest.raises(UserError, match="--offsets utf-16"):
        entities(path)
    assert entities(path, offsets="utf-16") == OSLO
    assert entities(path, offsets="code-points") == [("lo t", "GPE")]
    assert entities(save([{"text": TEXT, "label": [[12, 16, "GPE"]]}])) == OSLO


def test_label_studio_annotators(save, entities):
    first = annotation(0, 4, completed_by={"id": 1, "email": "a@example.org"}, updated_at="2024")
    second = annotation(0, 4, label="LOC", completed_by=2, updated_at="2023")
    path = save([task(first, second)])
    with pytest.raises(UserError, match=r"disagree \(2, a@example.org\).*--annotator"):
        entities(path)
    for name in ("1", "a@example.org", "latest"):
        assert entities(path, annotator=name) == OSLO
    assert entities(path, annotator="2") == [("Oslo", "LOC")]
    with pytest.raises(UserError, match="no annotation by '3'. It names 1, 2, a@example.org"):
        entities(path, annotator="3")
    assert entities(save([task(first | {"ground_truth": True}, second)])) == OSLO


@pytest.mark.parametrize(
    "flag",
    [
        {"was_cancelled": True},
        {"skipped": True},
        {"last_action": "rejected"},
        {"reviews": [{"accepted": False}]},
    ],
)
def test_label_studio_leaves_out_what_was_withdrawn(flag, save, read, notes):
    predicted = task() | {"predictions": [annotation(0, 4)]}
    assert len(read(save([task(annotation(0, 4)), task(annotation(0, 4, **flag)), predicted]))) == 1
    assert notes.skipped == {
        "tasks cancelled or rejected": 1,
        "tasks that nobody submitted (--unreviewed gold keeps them)": 1,
    }


def test_prodigy_sessions(save, entities):
    def answer(session, label):
        spans = [{"start": 0, "end": 4, "label": label}]
        return {"text": "Oslo", "_input_hash": 1, "_session_id": f"news-{session}", "spans": spans}

    path = save([answer("a", "ORG"), answer("b", "LOC"), answer("a", "GPE")])
    with pytest.raises(UserError, match="disagree"):
        entities(path)
    assert entities(path, annotator="a") == entities(path, annotator="latest") == OSLO


def test_doccano_has_a_file_for_each_user(save, tmp_path, entities):
    save([{"id": 1, "text": "Oslo", "label": [[0, 4, "GPE"]]}], "admin.jsonl")
    save([{"id": 1, "text": "Oslo", "label": []}], "guest.jsonl")
    with pytest.raises(UserError, match="admin, guest.*--annotator"):
        entities(tmp_path)
    assert entities(tmp_path, annotator="admin") == OSLO
    assert entities(tmp_path, annotator="guest") == []


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize("line", ["T1\tGPE 5 8;9 13\tNew Oslo\n", "T1\tGPE 5 13\tNew\nOslo\n"])
def test_brat_entity_over_a_line_break(line, line_end, save, entities):
    save("a\nb\n\nNew\nOslo".replace("\n", line_end), "a.txt")
    assert entities(save(line, "a.ann")) == [("New Oslo", "GPE")]


def test_brat_offsets_that_count_a_byte_order_mark(save, entities):
    save("\ufeffOslo today", "a.txt")
    assert entities(save("T1\tGPE 1 5\tOslo\n", "a.ann")) == OSLO


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("T2\tGPE 0 9\tOslo", "outside the text"),
        ("T2\tGPE 0 1;7 9\tO lo", "outside the text"),
        ("T2\tGPE 0 3\tOslo", "--ends inclusive"),
        ("T2\tGPE zero\tOslo", "not a brat annotation"),
    ],
)
def test_brat_bad_line(line, message, save, read):
    save("Oslo", "a.txt")
    with pytest.raises(UserError, match=f"a.ann, line 2: .*{message}"):
        read(save(f"T1\tLOC 0 4\tOslo\n{line}\n", "a.ann"))


def test_docbin_made_by_spacy(tmp_path, entities, notes):
    from spacy.tokens import Doc, DocBin, Span
    from spacy.vocab import Vocab

    doc = Doc(Vocab(), words=["Bank", "of", "Oslo"], ents=["B-ORG", "I-ORG", "I-ORG"])
    doc.spans["sc"], doc.spans["other"] = [Span(doc, 2, 3, "GPE")], [Span(doc, 0, 1, "X")]
    DocBin(docs=[doc]).to_disk(tmp_path / "export")
    assert entities(tmp_path / "export") == [("Bank of Oslo", "ORG"), *OSLO]
    assert notes.skipped.total() == 1
    assert entities(tmp_path / "export", tags_field="other") == [("Bank", "X")]


def test_label_studios_text_is_where_the_entities_are(save, read):
    tasks = [task(annotation(0, 4)), task({"result": []})]
    tasks = [each | {"data": {"title": "A trip", "body": "Oslo"}} for each in tasks]
    assert [document.text for document in read(save(tasks))] == ["Oslo", "Oslo"]
    with pytest.raises(UserError, match="--text-field"):
        read(save(tasks[1:]))
    assert read(save(tasks[1:]), text_field="body")[0].text == "Oslo"


def test_prodigy_has_three_answers(save, read):
    with pytest.raises(UserError, match="line 1: .*not accept, reject or ignore"):
        read(save([{"text": "Oslo", "_input_hash": 1, "answer": "maybe"}]))
