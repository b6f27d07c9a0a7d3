// A vector for each word: the model's embedders, and the readers' indexers that feed them.
local helpers = import 'helpers.libsonnet';

local settings = {
  // The transformer
  encoder:: error 'Name a transformer, such as "google-bert/bert-base-cased".',
  use_transformer:: true,
  encoder_layers:: null,  // keep only so many, the lowest
  fine_tune:: true,  // false: frozen, the last four layers mixed, and cached
  pooling:: 'first',  // or 'first_last': the pieces that stand for a word
  word_shapes:: false,  // tell a fine-tuned, uncased encoder each word's letter case
  train_piece_embeddings:: true,
  trained_layers:: null,  // only so many of a fine-tuned encoder's layers train, the highest
  attention_dropout:: null,  // in place of a fine-tuned encoder's own
  name_dropout:: 0,  // the chance that training masks a piece of a word with a capital
  gradient_checkpointing:: false,

  // Beside it
  vectors:: 'none',  // a path or URL of .vec or .vec.gz
  max_vectors:: null,  // keep only the first (commonest) words
  characters:: false,

  // On top of them all
  input_dropout:: 0.1,
  contextualizer:: null,  // any Seq2SeqEncoder; its input width is filled in
};

settings {
  fields+:: std.objectFieldsAll(settings),

  local transformer = helpers.variable('SPAN_NER_ENCODER', $.encoder),
  local vectors = helpers.variable('SPAN_NER_VECTORS', $.vectors),
  local has_vectors = !std.member([null, false], $.vectors) && vectors != 'none',
  local word_vectors = { type: 'word_vectors', path: vectors, max_words: $.max_vectors },

  local indexers = {
    encoder: transformer,
    token_indexers: {
      [if has_vectors then 'vectors']: word_vectors,
      [if $.characters then 'characters']: { type: 'characters', min_padding_length: 1 },
    },
  },
  dataset_reader+: indexers,
  validation_dataset_reader+: indexers,

  local fine_tuned = {
    type: 'fine_tuned',
    word_shapes: $.word_shapes,
    train_piece_embeddings: $.train_piece_embeddings,
    [if $.trained_layers != null then 'trained_layers']: $.trained_layers,
    attention_dropout: $.attention_dropout,
    name_dropout: $.name_dropout,
    gradient_checkpointing: $.gradient_checkpointing,
  },
  local frozen = { type: 'frozen', layers: 4, cpu_int8: $.cpu_int8 },
  local token_embedders = {
    [if has_vectors then 'vectors']: word_vectors,
    [if $.characters then 'characters']: {
      type: 'character_encoding',
      embedding: { embedding_dim: 8, vocab_namespace: 'token_characters' },
      encoder: { type: 'character_cnn', embedding_dim: 8, num_filters: 50, widths: [3, 4, 5] },
    },
  },
  model+: {
    encoder: helpers.without_nulls({
      passage_embedder: if $.use_transformer then (if $.fine_tune then fine_tuned else frozen) + {
        model_name: transformer,
        depth: $.encoder_layers,
        pooling: $.pooling,
      },
      word_embedder: if token_embedders != {} then { token_embedders: token_embedders },
      dropout: $.input_dropout,
      contextualizer: $.contextualizer,
    }),
  },
}
