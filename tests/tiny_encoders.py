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
from transformers import AutoConfig, AutoModel, PreTrainedTokenizerFast

POSITIONS = 66
BERT_SPECIALS = ["[CLS]", "[PAD]", "[SEP]", "[UNK]"]
ROBERTA_SPECIALS = ["<s>", "<pad>", "</s>", "<unk>"]


def write_encoder(family, texts, folder):
    specials = BERT_SPECIALS if family in ("bert", "modernbert") else ROBERTA_SPECIALS
    opening, padding, closing, unknown = specials
    options = {"vocab_size": 900, "special_tokens": specials, "show_progress": False}
    if family == "bert":
        tokenizer = Tokenizer(models.WordPiece(word_piece_vocabulary(texts), unk_token=unknown))
        tokenizer.normalizer = normalizers.BertNormalizer(lowercase=False)
        tokenizer.pre_tokenizer = pre_tokenizers.BertPreTokenizer()
        tokenizer.add_special_tokens([AddedToken(name, special=True) for name in specials])
    elif family == "xlm-roberta":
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
    )
    torch.manual_seed(0)
    AutoModel.from_config(config).save_pretrained(folder)


def word_piece_vocabulary(texts):
    """Characters and short words. WordPiece's own trainer differs from run to run."""
    characters = sorted({c for text in texts for c in text if not c.isspace()})
    words = sorted({word for text in texts for word in text.split() if word.isalpha()})
    pieces = [*BERT_SPECIALS, *characters, *(f"##{c}" for c in characters)]
    pieces += [word[:6] for word in words]
    return {piece: index for index, piece in enumerate(dict.fromkeys(pieces))}
