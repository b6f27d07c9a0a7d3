import pytest

from span_ner.corpora.named import locate
from span_ner.errors import UserError
from span_ner.formats import read_documents

OSLO = [("New Oslo", "LOC")]


@pytest.mark.parametrize(
    "content",
    [
        "In O\nNew B-LOC\nOslo I-LOC\n",
        "In   O\n  New\tb-LOC\nOslo \t i-LOC\n",
        "In IN B-PP O\nNew NNP B-NP I-LOC\nOslo NNP I-NP I-LOC\n",
        "In in APPR I-PC O\nNew new NE I-NC I-LOC\nOslo Oslo NE I-NC I-LOC\n",
        "In IN O\nNew B-LOC\nOslo NNP I-LOC\n",
        "In\tO\nNew Oslo\tB-LOC\n",
        "In O\nsouth O\nNew Oslo B-LOC\n",
        "In\tO\nNew\tLOC\nOslo\tLOC\n",
        "# text = In New Oslo\nIn O\nNew B-LOC\nOslo I-LOC\n",
        "1 In _ O _\n2 New _ B-LOC _\n3 Oslo _ I-LOC _\n",
        'token,tag\n",",O\nNew,B-LOC\nOslo,I-LOC\n',
        '"In"\t"O"\n"New"\t"B-LOC"\n"Oslo"\t"I-LOC"\n',
        "word;pos;tag\nIn;IN;O\nNew;NNP;B-LOC\nOslo;NNP;I-LOC\n;;\n",
    ],
)
def test_layouts(content, save, entities):
    assert entities(save(content)) == OSLO


def words(documents):
    return [[document.words_of(s) for s in document.sentences] for document in documents]


def test_odd_words(save, read):
    content = '#\tO\n#tag\tO\n\x96\tO\n\xa0\tO\n\u200b\tO\n"\tO\n\t\n1\tO\n\tO\n'
    assert words(read(save(content))) == [[["#", "#tag", "\x96", "\xa0", "\u200b", '"']], [["1"]]]


def test_document_marks(save, read):
    path = save("-DOCSTART- -X- O\n\na X O\n\nb X O\n-DOCSTART- -DOCSTART- O\nc X O\n")
    assert words(read(path)) == [[["a"], ["b"]], [["c"]]]
    assert len(read(path, documents="sentence")) == 3


def test_documents_of_a_file_with_no_marks(save, read):
    path = save("a O\n\nb O\n")
    assert words(read(path)) == [[["a"]], [["b"]]]
    assert words(read(path, documents="file")) == [[["a"], ["b"]]]


def test_documents_of_so_many_sentences(save, read):
    content = "a O\n\nb O\n\nc O\n"
    assert words(read(save(content), documents=2)) == [[["a"], ["b"]], [["c"]]]
    assert words(read(save("a/O a/O\nb/O b/O\nc/O c/O\n"), documents="2"))[1] == [["c", "c"]]
    assert len(read(save("-DOCSTART- O\n\n" + content), documents=2)) == 1
    with pytest.raises(UserError, match="a number of sentences"):
        read(save(content), documents="0")


def test_spanish_has_a_document_every_25_sentences(save, tmp_path):
    save("Hola O\nLima B-LOC\n\n" * 60, "conll2002/esp.testa")
    found = locate("conll2002_spanish", "dev", tmp_path)
    documents = read_documents(found.path, found.format, found.options)
    assert [len(document.sentences) for document in documents] == [25, 25, 10]


def test_a_column_numbers_the_sentences(save, read):
    content = "Sentence #,Word,Tag\nSentence: 1,a,O\n,b,O\nSentence: 2,c,B-X\n"
    assert words(read(save(content, "a.csv"))) == [[["a", "b"]], [["c"]]]


def test_a_layer_that_first_appears_late_is_read(save, entities):
    content = "a\tO\n\n" * 2000 + "New\tB-ORG\tO\nOslo\tI-ORG\tB-LOC\n"
    assert entities(save(content)) == [("New Oslo", "ORG"), ("Oslo", "LOC")]


def test_double_spacing_is_announced(save, read, caplog):
    assert len(read(save("a O\r\r\n" * 10))) == 10
    assert "an empty line after every word" in caplog.text


def test_tags_before_words(save, entities):
    path = save("O\tIn\nB-LOC\tNew\nI-LOC\tOslo\n", "a.bio")
    assert entities(path) == entities(path, word_column=2, tag_columns=[1]) == OSLO


def test_integer_tags_need_names(save, entities):
    path = save("In 0\nNew 1\nOslo 2\n", "a.conll")
    with pytest.raises(UserError, match="line 1: .*--label-names"):
        entities(path)
    assert entities(path, label_names=["O", "B-LOC", "I-LOC"]) == OSLO


def test_gold_beside_predicted_tags_needs_a_choice(save, entities):
    path = save("a B-X B-X\nb B-X B-X\nc B-X B-X\nd B-X B-Y\n")
    with pytest.raises(UserError, match="--tag-columns 2"):
        entities(path)
    assert entities(path, tag_columns=[2])[-1] == ("d", "X")
    assert entities(path, tag_columns=[-1])[-1] == ("d", "Y")


@pytest.mark.parametrize(
    ("line", "message"), [("c", "has 1 column,"), ("c X-LOC", "'X-LOC' is not a tag")]
)
def test_bad_line(line, message, save, read):
    with pytest.raises(UserError, match=f"data.txt, line 3: .*{message}"):
        read(save(f"a O\nb B-LOC\n{line}\nd O\n"))
