"""Random two-layer transformers, each with the kind of tokenizer that its family has."""

import torch
from tokenizers import (
    AddedToken,
    Tokenizer,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)
from transformers import (
    AutoConfig,
    AutoModel,
    AutoModelForTokenClassification,
    PreTrainedTokenizerFast,
)

from span_ner.document import outermost
from span_ner.formats import read_documents
from span_ner.processing.segmentation import sentences_of

POSITIONS = 66
BERT_SPECIALS = ["[CLS]", "[PAD]", "[SEP]", "[UNK]"]
ROBERTA_SPECIALS = ["<s>", "<pad>", "</s>", "<unk>"]
# As DeBERTa-v3 has them.
RELATIVE_POSITIONS = {
    "relative_attention": True,
    "position_biased_input": False,
    "position_buckets": 16,
    "pos_att_type": ["p2c", "c2p"],
    "share_att_key": True,
    "norm_rel_ebd": "layer_norm",
}


def write_encoder(family, texts, folder):
    specials = BERT_SPECIALS if family in ("bert", "modernbert", "deberta-v2") else ROBERTA_SPECIALS
    opening, padding, closing, unknown = specials
    options = {"vocab_size": 900, "special_tokens": specials, "show_progress": False}
    if family == "bert":
        tokenizer = Tokenizer(models.WordPiece(word_piece_vocabulary(texts), unk_token=unknown))
        tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        tokenizer.add_special_tokens([AddedToken(name, special=True) for name in specials])
    elif family in ("xlm-roberta", "deberta-v2"):
        tokenizer = Tokenizer(models.Unigram())
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
        tokenizer.train_from_iterator(texts, trainers.UnigramTrainer(unk_token=unknown, **options))
    else:
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        tokenizer.train_from_iterator(
            texts, trainers.BpeTrainer(initial_alphabet=alphabet, **options)
        )
    tokenizer.post_processor = processors.TemplateProcessing(
        single=f"{opening} $A {closing}", special_tokens=[(opening, 0), (closing, 2)]
    )
    tokenizer.enable_truncation(16)  # as MiniLM's tokenizer.json does, at 128
    PreTrainedTokenizerFast(
        tokenizer_object=tokenizer, pad_token=padding, unk_token=unknown
    ).save_pretrained(folder)

    config = AutoConfig.for_model(
        family,
        vocab_size=tokenizer.get_vocab_size(),
        hidden_size=32,
        intermediate_size=64,
        num_hidden_layers=2,
        num_attention_heads=2,
        max_position_embeddings=POSITIONS,
        bos_token_id=0,
        cls_token_id=0,
        pad_token_id=1,
        eos_token_id=2,
        sep_token_id=2,
        **(RELATIVE_POSITIONS if family == "deberta-v2" else {}),
    )
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder)


def write_classifier(encoder, corpus, folder):
    """Trains it as transformers' own example does, until it knows the outermost entities."""
    sentences = list(tagged_sentences(corpus))
    names = ["O", *sorted({tag for _, tags in sentences for tag in tags} - {"O"})]
    tokenizer = PreTrainedTokenizerFast.from_pretrained(encoder)
    batch = split_words(tokenizer, [words for words, _ in sentences])
    labels = torch.full_like(batch["input_ids"], -100)
    for row, (_, tags) in enumerate(sentences):
        for word, tag in enumerate(tags):
            labels[row, batch.word_to_tokens(row, word).start] = names.index(tag)
    torch.manual_seed(0)
    model = AutoModelForTokenClassification.from_pretrained(
        encoder, id2label=dict(enumerate(names))
    )
    optimizer = torch.optim.Adam(model.parameters(), lr=5e-3)
    for _ in range(80):
        optimizer.zero_grad()
        model(batch["input_ids"], batch["attention_mask"], labels=labels).loss.backward()
        optimizer.step()
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)


def split_words(tokenizer, sentences):
    """The leading space is what `add_prefix_space` would add."""
    spaced = [[f" {word}" for word in words] for words in sentences]
    return tokenizer(spaced, is_split_into_words=True, padding=True, return_tensors="pt")


def tagged_sentences(corpus):
    """Each sentence's words and BIO tags."""
    for document in read_documents(corpus):
        entities = outermost(document.entities)
        for sentence in sentences_of(document):
            tags = []
            for start, _ in sentence.words:
                around = [e for e in entities if e.start <= start < e.end]
                tags.append("".join(f"{'BI'[e.start < start]}-{e.label}" for e in around) or "O")
            yield [document.text[start:end] for start, end in sentence.words], tags


def word_piece_vocabulary(texts):
    """Characters and short words. WordPiece's own trainer differs from run to run."""
    characters = sorted({c for text in texts for c in text if not c.isspace()})
    words = sorted({word for text in texts for word in text.split() if word.isalpha()})
    pieces = [*BERT_SPECIALS, *characters, *(f"##{c}" for c in characters)]
    pieces += [word[:6] for word in words]
    return {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}
