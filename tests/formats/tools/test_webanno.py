import pytest

from span_ner.errors import UserError

DKPRO = "de.tudarmstadt.ukp.dkpro.core.api"
NAMED = f"#T_SP={DKPRO}.ner.type.NamedEntity|identifier|value"


def export(layers, *sentences):
    """A file of sentences, each a text and rows whose cells are separated by two spaces."""
    lines = ["#FORMAT=WebAnno TSV 3.3", *layers, ""]
    for text, *rows in sentences:
        lines += ["", *(f"#Text={line}" for line in text.split("\n"))]
        lines += [row.replace("  ", "\t") + "\t" for row in rows]
    return "\n".join(lines) + "\n"


FULL = export(
    [
        f"#T_SP={DKPRO}.lexmorph.type.pos.POS|PosValue",
        NAMED,
        f"#T_RL=webanno.custom.Link|kind|BT_{DKPRO}.ner.type.NamedEntity",
    ],
    [
        "🙂 Bank of\nOslo-based C:\\\\x\\t.",
        "1-1  0-2  🙂  SYM  _  _  _  _",
        "1-2  3-7  Bank  NN  *[1]|*[2]  ORG[1]|ORG\\_part\\|x[2]  _  _",
        "1-3  8-10  of  IN  *[1]  ORG[1]  _  _",
        "1-4  11-21  Oslo-based  JJ  _  _  _  _",
        "1-4.1  11-15  Oslo  _  *[1]|Q585[3]  ORG[1]|LOC[3]  in  1-2[1_3]",
        "1-4.2  15-15    _  *  LOC  _  _",
        "1-5  22-26  C:\\x  NN  *  *  _  _",
        "1-6  27-28  .  .  _  _  _  _",
    ],
    ["Yes St.", "2-1  31-34  Yes  UH  _  _  _  _", "2-2  35-38  St.  NN  *[4]  LOC[4]  _  _"],
    ["Ives", "3-1  39-43  Ives  NN  *[4]  LOC[4]  _  _"],
)
ENTITIES = [("Bank of Oslo", "ORG"), ("Bank", "ORG_part|x"), ("Oslo", "LOC"), ("St. Ives", "LOC")]


def test_an_export(save, read, entities, notes):
    (document,) = read(path := save(FULL, "letter.tsv"))
    assert document.text == "🙂 Bank of\nOslo-based C:\\x\t.\n  Yes St.\nIves"
    assert (document.id, document.sentences) == ("letter", None)
    assert notes.skipped == {"annotations of no width": 1, "annotations with no label": 1}
    assert not notes.changed and sorted(notes.ignored.values()) == [1, 9]
    assert entities(path) == ENTITIES


def test_its_own_tokens_on_request(save, read):
    (document,) = read(save(FULL), tokenized=True)
    assert [document.words_of(s) for s in document.sentences][1:] == [["Yes", "St."], ["Ives"]]


def test_joined_exports_and_other_line_ends(save, entities):
    assert entities(save((FULL + FULL).replace("\t\n", "\r\n"))) == ENTITIES * 2


def test_a_part_of_a_token_replaces_the_whole(save, entities):
    rows = ["1-1  0-5  antis  _  X[1]", "1-1.1  0-4  anti  _  X[1]"]
    assert entities(save(export([NAMED], ["antis", *rows]))) == [("anti", "X")]


def test_offsets_in_code_points_and_escaped_tokens(save, entities, notes):
    path = save(export([NAMED], ["🙂 a_b", "1-1  0-1  🙂  _  _", "1-2  2-5  a\\_b  *  X"]))
    assert entities(path) == [("a_b", "X")]
    assert notes.changed == {"tokens moved to where their text is": 2}


def test_custom_layers(save, entities, notes):
    layers = ["#T_SP=webanno.custom.Drug|", "#T_SP=webanno.custom.Finding|negated|findingType"]
    rows = ["1-1  0-6  Zorvan  *  _  _", "1-2  7-11  coma  _  false  Symptom"]
    path = save(export(layers, ["Zorvan coma", *rows]))
    assert entities(path) == [("Zorvan", "Drug"), ("coma", "Symptom")]
    assert "Drug,Finding.findingType" in notes.lines()[0]
    assert entities(path, tags_field="Finding.negated") == [("coma", "false")]


def test_layers_beside_that_of_entities_are_counted(save, entities, notes):
    path = save(
        export([NAMED, "#T_SP=webanno.custom.Mood|a|b"], ["Oslo", "1-1  0-4  Oslo  *  LOC  x  y"])
    )
    assert entities(path) == [("Oslo", "LOC")]
    assert notes.skipped == {"spans of the layer Mood (--tags-field reads it)": 1}
    with pytest.raises(UserError, match="its a or b. Choose with --tags-field Mood.a"):
        entities(path, tags_field="Mood")
    assert entities(path, tags_field="NamedEntity,Mood.b") == [("Oslo", "LOC"), ("Oslo", "y")]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("of\tIN\t*[1]", "of\t*[1]", "has 4 columns of annotations"),
        ("1-3\t8-10", "1-3 8-10", "is not a token"),
        ("Bank of", "Bank on", "the token 'of' is not at 8-10"),
    ],
)
def test_a_bad_line(old, new, message, save, entities, notes):
    path = save(FULL.replace(old, new))
    with pytest.raises(UserError, match=f"data.txt, line 11: .*{message}"):
        entities(path)
    assert entities(path, skip_bad=True) == ENTITIES[-1:]
    assert notes.skipped == {"bad sentences": 1}


def test_a_project_is_read_as_curated_or_by_one_annotator(save, tmp_path, read, notes):
    def version(path):
        user = path.rpartition("/")[2]
        save(export([NAMED], ["Oslo", f"1-1  0-4  Oslo  *  {user}"]), f"project/{path}.tsv")

    def labels(**options):
        return sorted((d.id, d.entities[0].label) for d in read(tmp_path / "project", **options))

    for path in ("a.txt/ann", "a.txt/bo", "a.txt/INITIAL_CAS", "b.txt/ann", "b.txt/INITIAL_CAS"):
        version(f"annotation/{path}")
    save("Oslo", "project/source/a.txt")
    save('{"name": "project", "layers": []}', "project/exportedproject.json")
    with pytest.raises(UserError, match="annotated by ann, bo, and not curated.*--annotator"):
        labels()
    version("curation/a.txt/CURATOR")
    assert labels() == [("a", "CURATOR"), ("b", "ann")]
    assert labels(annotator="bo") == [("a", "bo")]
    assert notes.skipped["documents not annotated by bo"] == 1

    reason = "files beside an INCEpTION project (name one to read it)"
    assert reason not in notes.ignored
    save("Lima B-LOC\n", "project/more.conll")
    assert labels() == [("a", "CURATOR"), ("b", "ann")]
    assert notes.ignored[reason] == 1 and notes.examples[reason].endswith("more.conll")
