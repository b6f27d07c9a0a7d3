from collections import Counter

from span_ner.comparison.folds import assign_folds
from span_ner.document import Document


def test_folds_are_even_keep_copies_together_and_ignore_the_order():
    documents = [Document(f"Text number {number:03}") for number in range(100)]
    documents.append(Document("Text  number\n007"))
    folds = assign_folds(documents, 7)
    assert set(Counter(folds).values()) == {14, 15} and set(folds) == set(range(1, 8))
    assert folds[7] == folds[-1]
    assert assign_folds(documents[::-1], 7) == folds[::-1]


def test_near_copies_and_the_records_of_one_document_share_a_fold():
    mails = [" ".join(f"{word}{n}" for word in "abcdefgh") for n in range(12)]
    documents = [Document(prefix + mail) for prefix in ("", "Fwd: ") for mail in mails]
    documents += [Document(f"{part}{n}", extra={"doc_id": n}) for part in "xy" for n in range(12)]
    folds = assign_folds(documents, 4)
    assert folds[:12] == folds[12:24] and folds[24:36] == folds[36:]
