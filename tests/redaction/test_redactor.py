import json
import pickle

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from span_ner import Document, Entity, Redactor, UserError, redact
from span_ner.formats.standard.record import to_record
from span_ner.redaction.fields import names_in_id
from span_ner.redaction.lexicon import recased

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)


def marked(text, *names, id=None, extra=None, **labels):
    """A document whose entities are the first places of these strings. `names` are people."""
    pairs = [*(("PER", name) for name in names), *labels.items()]
    entities = [Entity(text.index(s), text.index(s) + len(s), label) for label, s in pairs]
    return Document(text, entities, id=id, extra=extra or {})


BANK = marked("The Bank of China hired Ann.", ORG="Bank of China", GPE="China", PER="Ann")


@pytest.mark.parametrize(
    ("labels", "text", "left"),
    [
        (None, "The [ORG] hired [PER].", [("ORG", "[ORG]"), ("PER", "[PER]")]),
        (["ORG"], "The [ORG] hired Ann.", [("ORG", "[ORG]"), ("PER", "Ann")]),
        (
            "GPE",
            "The Bank of [GPE] hired Ann.",
            [("ORG", "Bank of [GPE]"), ("GPE", "[GPE]"), ("PER", "Ann")],
        ),
    ],
)
def test_nested_entities_go_with_the_one_around_them(labels, text, left):
    result = redact(BANK, labels)
    assert (result.text, [(entity.label, entity.text) for entity in result.entities]) == (
        text,
        left,
    )


def test_overlapping_spans_give_one_placeholder_with_the_likeliest_label():
    found = [Entity(5, 7, "AGE", score=0.9), Entity(5, 15, "DATE", score=0.4)]
    found += [Entity(0, 15, "ID", score=0.06)]
    assert Redactor().redact(Document("Born 17/08/2015."), [found]).text == "[DATE]."


@pytest.mark.parametrize(
    ("name", "text", "expected"),
    [
        ("Ann Lee", "ANN\nLEE, ann_lee, Lee, Ann's, A. Lee", "#, #, #, #'s, #"),
        ("Ann Lee", "annlee@, @AnnLee, AnnLee_2024.txt, alee", "#@, @#, #_2024.txt, #"),
        ("Ann Lee", "annleephotos, notesLee, Annual leek", "#, notes#, Annual leek"),
        ("Daniel Brooks", "I told brooks, and the Brookses.", "I told #, and the #."),
        ("Hope Young", "Young will come. Ask Hope or dr young.", "# will come. Ask # or dr #."),
        ("Hope Young", "I hope Young is young.", "I hope # is young."),
        ("Hope Young", "Hope you win. Young people do.", "Hope you win. Young people do."),
        ("Mark Low", "a low mark. Low wrote as mark.low, low_7", "a low mark. # wrote as #, #_7"),
        (
            "Will He",
            "Will you go? He will, says Will to Dr He.",
            "Will you go? He will, says # to Dr #.",
        ),
        ("Dr Jan van Berg", "Dr Roe has a van.", "Dr Roe has a van."),
        ("precious", "precious said: a precious gift", "# said: a precious gift"),
        ("Dolores Cruz", "no tiene dolores, según Dolores y la", "no tiene dolores, según # y la"),
        ("José Núñez", "Jose\u0301 y NUNEZ", "# y #"),
        ("Marta Kowalczyk", "Dzwonię do Kowalczyka", "Dzwonię do #"),
        ("山田 太郎", "山田さんと田中さん", "#さんと田中さん"),
    ],
)
def test_a_persons_name_is_hidden_everywhere_but_where_it_is_an_ordinary_word(name, text, expected):
    result = redact(marked(f"{name};\n{text}", name))
    assert result.text == f"#;\n{expected}".replace("#", "[PER]")


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("The US told us: US", "US", "The [X] told us: [X]"),
        ("Zorvex Bank. Zorvex is a bank.", "Zorvex Bank", "[X]. [X] is a bank."),
        ("New York. New plans, new york", "New York", "[X]. New plans, [X]"),
        ("White House, a white house", "White House", "[X], a white house"),
        ("北京很大，我在北京住", "北京", "[X]很大，我在[X]住"),
        ("서울 그리고 서울에서", "서울", "[X] 그리고 [X]에서"),
        ("C++ and C, or C++", "C++", "[X] and C, or [X]"),
        ("Oslo-based Osloer", "slo", "O[X]-based Osloer"),
        ("Aged 53, with 53 beats", "53", "Aged [X], with 53 beats"),
    ],
)
def test_other_mentions_of_any_entity_go_too(text, name, expected):
    assert redact(marked(text, X=name)).text == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Ask Dr Pilar del Castillo-Iza de nuevo", "Ask Dr [PER] de nuevo"),
        ("Yesterday Castillo, Lee and I left", "Yesterday [PER], Lee and I left"),
        ("Notes\nCastillo\tWard", "Notes\n[PER]\tWard"),
    ],
)
def test_a_models_span_grows_to_the_whole_name(text, expected):
    start = text.index("Castillo")
    found = [Entity(start, start + len("Castillo"), "PER", score=0.2)]
    assert Redactor().redact(Document(text), [found]).text == expected


def test_only_a_text_with_no_capitals_gets_some():
    assert recased("I think it's eva kleist's ßx") == "I think it's Eva Kleist's ßx"
    assert recased("Ask eva") is recased("ask me") is recased("北京") is None


def test_a_number_follows_a_name_through_its_document():
    text = "Ann Lee met Tom Lee in Oslo. Tom, @annlee, A. Lee and Lee left Oslo: a@b.org, A@b.org"
    document = marked(text, "Ann Lee", "Tom Lee", LOC="Oslo", extra={"to": "Tom Lee"})
    result = redact(document, placeholders="numbered", text_fields=["to"])
    assert result.text == (
        "[PER_1] met [PER_2] in [LOC_1]. [PER_2], @[PER_1], [PER_1] and [PER_3] left [LOC_1]: "
        "[EMAIL_1], [EMAIL_1]"
    )
    assert result.extra == {"to": "[PER_2]"} and result.entities[0].label == "PER"


def test_terms_count_under_each_label_and_in_any_case():
    terms = [("Orla Venn", "STAFF"), ("Orla Venn", "PER"), ("Venn Rusk", "PER"), ("Will", "PER")]
    document = Document("ORLA VENN rusk will see Will.")
    assert redact(document, "PER", terms=terms).text == "[PER] will see [PER]."


def test_what_is_kept_stays_but_opens_no_address():
    document = marked("Ann Parkinson has Parkinson's: ann@acme.org, help@acme.org", "Ann Parkinson")
    result = redact(document, keep=["Parkinson", "acme", "help@acme.org"])
    assert result.text == "[PER] Parkinson has Parkinson's: [EMAIL], help@acme.org"


def test_only_what_was_read_or_named_is_passed_on():
    text = "Mark Low has 5550100."
    extra = {"body": text, "tokens": text.split(), "customer": "Priya Raman", "priority": "Low"}
    extra |= {"Subject": "Re: MARK LOW", "phone": 5550100, "meta": {"Mark Low": 1}}
    document = marked(text, "Mark Low", id="mail/mark_low.csv:1234567", extra=extra)
    options = {"keep_fields": ["priority"], "text_fields": ["subject", "phone", "meta"]}
    record = to_record(redact(document, **options))
    del record["entities"]
    assert record == {
        "id": "mail/[PER].csv:1234567",
        "text": "[PER] has [ID].",
        "body": "[PER] has [ID].",
        "priority": "Low",
        "Subject": "Re: [PER]",
        "phone": "[ID]",
    }
    assert redact(document, keep_fields=["id"]).id == document.id
    assert document.extra["Subject"] == "Re: MARK LOW"


def test_a_name_that_only_the_id_has_is_hidden():
    document = Document("Raman left.", id="scans/priya_raman.txt")
    assert names_in_id(document.id) == "Priya Raman" and not names_in_id("mail/old_notes.csv:3")
    result = Redactor().redact(document, in_id=[Entity(0, 11, "PER", "Priya Raman", 0.9)])
    assert (result.id, result.text) == ("scans/[PER].txt", "[PER] left.")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"keep_fields": ["tokens"]}, "holds what is to be hidden"),
        ({"keep_fields": ["note"], "text_fields": ["Note"]}, "holds what is to be hidden"),
        ({"patterns": {"(": "X"}}, "no regular expression"),
        ({"placeholders": "fake"}, "Choose label or numbered"),
    ],
)
def test_bad_options_are_refused(options, cause):
    with pytest.raises(UserError, match=cause):
        Redactor(**options)


def test_a_redactor_can_be_sent_to_another_process():
    redactor = Redactor(terms={"Ann": "PER"}, patterns={r"E-\d+": "STAFF"}, keep=["E-1"])
    copy = pickle.loads(pickle.dumps(redactor))
    assert copy == redactor != Redactor()
    assert copy.redact(Document("Ann: E-1, E-2")).text == "[PER]: E-1, [STAFF]"


WORDS = [
    "Ann",
    "ann",
    "Lee",
    "AnnLee",
    "annleex",
    "Hope",
    "hope",
    "Young",
    "young",
    "the",
    "Dr",
    "del",
    "A",
    "5550100",
    "4111",
    "@",
    ".",
    "\n",
]
LABELS = st.sampled_from(["PER", "ORG"])
TERMS = st.lists(
    st.tuples(st.lists(st.sampled_from(WORDS[:-1]), min_size=1, max_size=2).map(" ".join), LABELS),
    max_size=3,
)
SPANS = st.lists(st.tuples(st.integers(0, 11), st.integers(1, 3), LABELS, st.floats(0, 1)))


@seeded
@given(
    st.lists(st.sampled_from(WORDS), min_size=14, max_size=14),
    SPANS,
    st.tuples(st.floats(0, 1), st.floats(0, 1)).map(sorted),
    TERMS,
    TERMS,
    st.sampled_from([None, ["PER"]]),
    st.sampled_from([[], ["Lee"]]),
)
def test_a_lower_threshold_or_a_longer_list_never_hides_less(
    words, spans, thresholds, terms, more_terms, labels, keep
):
    document = Document.from_words([words])
    edges = document.sentences[0].words
    found = [Entity(edges[i][0], edges[i + n - 1][1], label, "", p) for i, n, label, p in spans]

    def hidden(threshold, terms):
        likely = [span for span in found if span.score >= threshold]
        stretches = Redactor(labels, terms=terms, keep=keep).hidden(document, likely)
        return {n for e in stretches for n in range(e.start, e.end) if document.text[n].isalnum()}

    low, high = thresholds
    assert hidden(high, terms) <= hidden(low, terms) <= hidden(low, more_terms + terms)


@seeded
@given(st.lists(st.tuples(st.sets(st.integers(0, 9), min_size=2, max_size=2), st.booleans())))
def test_exactly_the_chosen_words_go_however_entities_nest_or_cross(spans):
    words = list("αβγδεζηθι")
    spans = [(0, min(ends), max(ends), "A" if is_hidden else "B") for ends, is_hidden in spans]
    document = Document.from_words([words], spans, extra={"pieces": words[::-1]})
    hidden = {word for _, a, b, label in spans if label == "A" for word in words[a:b]}
    result = redact(document, ["A"])
    assert set(words) - set(result.text) == hidden
    assert hidden.isdisjoint(json.dumps(to_record(result), ensure_ascii=False))

    def visible(document):
        kept = (e.text for e in document.entities if e.label == "B")
        return {tuple(c for c in text if c in words and c not in hidden) for text in kept} - {()}

    assert visible(result) == visible(document)
