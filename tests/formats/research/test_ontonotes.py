"""OntoNotes' releases, in a made-up part that has the columns and escapes of the real ones."""

import pytest

from span_ner.errors import UserError

PART = """\
#begin document (bc/made/00/made_0000); part 003
bc/made/00/made_0000  3  0    %um   UH  (TOP(S(INTJ*)   -   -  -  Ines_Okafor         *  *        -
bc/made/00/made_0000  3  1  -LRB-  -LRB-  *     -   -  -  Ines_Okafor         *  *        -
bc/made/00/made_0000  3  2      #    #  (NP*    -   -  -  Ines_Okafor         *  (ARG0*  (12
bc/made/00/made_0000  3  3      1   CD  *)      -   -  -  Ines_Okafor  (CARDINAL)  *)    12)
bc/made/00/made_0000  3  4    won  VBD  (VP*)  win  01  1  Ines_Okafor        *  (V*)     -
bc/made/00/made_0000  3  5     /.    .  *))     -   -  -  Ines_Okafor         *  *        -

bc/made/00/made_0000  3  0   Grey  NNP  (TOP(NP*  -  -  -  -  (WORK_OF_ART*  (3|(7)
bc/made/00/made_0000  3  1  Mills  NNP  *))       -  -  -  -             *)      3)

#end document
"""


def test_speech_with_parses_roles_and_coreference(save, read, caplog):
    (document,) = read(save(PART, "made_0000.v4_gold_conll"))
    assert (document.id, document.text) == (
        "bc/made/00/made_0000_003",
        "%um ( # 1 won .\nGrey Mills",
    )
    assert [(e.text, e.label) for e in document.entities] == [
        ("1", "CARDINAL"),
        ("Grey Mills", "WORK_OF_ART"),
    ]
    assert not caplog.text


def test_v12_is_announced_once(save, tmp_path, read, notes):
    for name in ("train/a", "train/b", "test/c", "conll-2012-test/d"):
        save(PART.replace("made_0000)", f"{name})"), f"{name}.gold_conll")
    assert [document.id[-5] for document in read(tmp_path)] == ["d", "a", "b"]
    assert "".join(notes.lines()).count("files of OntoNotes v12") == 1


def test_each_split_is_of_its_own_best_release(save, tmp_path, read, caplog):
    names = ["v4/train/a.v4_", "v12/train/b.", "v9/test/c.v9_", "v12/test/d."]
    for name, id in zip(names, "abcd", strict=True):
        save(PART.replace("made_0000)", f"{id})"), f"{name}gold_conll")
    assert [document.id[-5] for document in read(tmp_path)] == ["a", "c"]
    assert not caplog.text


def test_skip_bad_leaves_out_the_sentence(save, read):
    path = save(PART.replace("(CARDINAL)", "(CARDINAL*"))
    with pytest.raises(UserError, match="data.txt, line 5: the entity is never closed"):
        read(path)
    assert [document.text for document in read(path, skip_bad=True)] == ["Grey Mills"]


def test_other_data_in_the_folder_is_counted(save, tmp_path, read, notes):
    save(PART, "a.v4_gold_conll")
    save("Lima B-LOC\n", "more.conll")
    assert not any("Lima" in document.text for document in read(tmp_path))
    assert notes.ignored["files beside OntoNotes files (name one to read it)"] == 1
