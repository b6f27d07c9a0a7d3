// What every architecture shares. A recipe or `--set` changes the hidden (::) fields.
local settings = {
  // Data
  corpus:: error 'Name a corpus, such as "conll2003" or "custom".',
  train_data:: 'corpus:%s/train' % self.corpus,  // or the path of a file or folder
  dev_data:: 'corpus:%s/dev' % self.corpus,
  test_data:: 'corpus:%s/test' % self.corpus,
  train_on_dev:: false,  // if true, the last epoch is kept, not the best
  score_test:: false,  // score the test data when training ends
  format:: null,  // recognised from the content
  read_options:: {},
  annotated_labels:: null,  // the only labels that were looked for, in records that do not say
  marked_share:: 1,  // the share of the true entities that the data is taken to mark
  incomplete_share:: 0.5,  // the same for incomplete records, which a term list gives

  // Teachers
  teacher:: null,  // a trained model, or a list of them, whose probabilities are learned too
  teacher_weight:: if $.marked_share < 1 then 0.8 else 0.5,  // their part where there is gold too
  unlabelled_data:: null,  // raw text for them to label: a path, or a list
  unlabelled_options:: {},  // its read_options

  // Passages
  context:: true,  // false: one sentence and no margin
  passage_pieces:: 256,
  margin:: 64,
  fill_window:: false,  // widen the margins until the encoder's window is full
  lone_fraction:: 0.15,  // the share of training passages shown with no context
  unit:: 'sentence',  // or 'paragraph'
  max_words:: 256,  // a longer unit is covered in overlapping parts
  split_hyphens:: false,  // in raw text
  line_breaks:: 'auto',  // which end a sentence of raw text: the writer's own, 'always' or 'never'
  stops:: 'raw',  // which sentences are shown with the full stop that they lack; or 'all' or 'none'
  piece_spans:: false,  // spans start and end at word pieces; 'auto' if the training data needs it
  case_fraction:: 0,  // the share of training passages shown in lower or in upper case

  // Word vectors
  encoder:: error 'Name a transformer, such as "google-bert/bert-base-cased".',
  use_transformer:: true,
  encoder_layers:: null,  // keep only so many, the lowest
  fine_tune:: true,  // false: frozen, the last four layers mixed, and cached
  pooling:: 'first',  // or 'first_last': the pieces that stand for a word
  word_shapes:: false,  // tell a fine-tuned, uncased encoder each word's letter case
  train_piece_embeddings:: true,
  attention_dropout:: null,  // in place of a fine-tuned encoder's own
  name_dropout:: 0,  // the chance that training masks a piece of a word with a capital
  vectors:: 'none',  // a path or URL of .vec or .vec.gz
  max_vectors:: null,  // keep only the first (commonest) words
  characters:: false,
  input_dropout:: 0.1,
  contextualizer:: null,  // any Seq2SeqEncoder; its input width is filled in

  // Spans
  head:: error 'Import the template of an architecture.',
  clash:: 'nested',  // or 'flat', 'none', or 'auto' for flat if the training data is
  decoder:: null,  // a registered Decoder, in place of the greedy one
  threshold:: null,  // the least score that an entity needs; null is the architecture's own rule
  tune_threshold:: false,  // after training, take the threshold with the best F1 on dev
  metrics:: [],  // registered Metrics, reported beside precision, recall and F1

  // Training
  initializer:: null,  // as in AllenNLP: { regexes: [[REGEX, Initializer], ...] }
  regularizer:: null,  // likewise
  continue_from:: null,  // a model whose weights training starts from; new labels are added
  keep_labels:: true,  // it goes on teaching those of its labels that the new data never marks
  epochs:: 10,
  patience:: null,
  validation_metric:: '+f1',
  batch_pieces:: 2048,
  gpu_batch_pieces:: null,  // on a GPU, batches grow towards this while an epoch keeps 100 steps
  min_epoch_steps:: 0,  // an epoch repeats a small corpus until it has this many
  learning_rate:: 2e-3,
  encoder_learning_rate:: 2e-5,
  weight_decay:: 0.01,
  schedule:: { type: 'warmup_fraction', warmup: 0.06 },
  grad_norm:: 1.0,
  seed:: 1,
  device:: 'auto',  // 'cpu', 'mps', 0, or for distributed training '0,1' or 'cpu,cpu'
  cpu_bf16:: true,  // train in bfloat16, on a CPU that has the instructions
  cpu_int8:: false,  // a frozen encoder or a teacher fills its cache in int8, if the CPU has AVX2
  gpu_precision:: 'auto',  // in training: 'bf16', 'fp16', 'fp32', or 'auto' for bf16 if the GPU has it
  gradient_checkpointing:: false,
};

local environment(name, otherwise) =
  if std.extVar(name) == '' then otherwise else std.extVar(name);

local as_list(value) = if value == null then [] else if std.isArray(value) then value else [value];

settings {
  fields:: std.objectFieldsAll(settings),  // so that a misspelt one is caught

  local encoder = environment('SPAN_NER_ENCODER', $.encoder),
  local vectors = environment('SPAN_NER_VECTORS', $.vectors),
  local has_vectors = !std.member([null, false], $.vectors) && vectors != 'none',
  local device = std.toString(environment('SPAN_NER_DEVICE', $.device)),
  local devices = [
    if std.member(['cpu', 'mps', '-1'], name) then -1 else std.parseInt(name)
    for name in std.split(std.strReplace(device, ' ', ''), ',')
  ],
  local distributed = std.member(device, ','),
  local vector_file = { path: vectors, max_words: $.max_vectors },
  local has_dev = !$.train_on_dev && $.dev_data != null,

  local reader = {
    type: 'span_ner',
    encoder: encoder,
    passage_pieces: if $.context then $.passage_pieces else 0,
    margin: if $.context then $.margin else 0,
    [if $.context && $.fill_window then 'fill_window']: true,
    unit: $.unit,
    max_words: $.max_words,
    split_hyphens: $.split_hyphens,
    [if $.line_breaks != 'auto' then 'line_breaks']: $.line_breaks,
    [if $.stops != 'raw' then 'stops']: $.stops,
    [if $.piece_spans != false then 'piece_spans']: $.piece_spans,
    format: $.format,
    read_options:
      if $.annotated_labels == null then $.read_options
      else $.read_options { annotated_labels: $.annotated_labels },
    [if $.marked_share != 1 then 'marked_share']: $.marked_share,
    [if $.incomplete_share != 0.5 then 'incomplete_share']: $.incomplete_share,
    max_width: std.get($, 'max_width'),
    flat: $.clash == 'flat' || $.head.type == 'tagger',
    [if std.get(std.get($.head, 'loss', {}), 'sigmoid', false) then 'multi_label']: true,
    token_indexers: {
      [if has_vectors then 'vectors']: { type: 'word_vectors' } + vector_file,
      [if $.characters then 'characters']: { type: 'characters', min_padding_length: 1 },
    },
  },

  local passage_embedder = {
    model_name: encoder,
    pooling: $.pooling,
    [if $.encoder_layers != null then 'depth']: $.encoder_layers,
  } + (
    if $.fine_tune then {
      type: 'fine_tuned',
      word_shapes: $.word_shapes,
      train_piece_embeddings: $.train_piece_embeddings,
      gradient_checkpointing: $.gradient_checkpointing,
      attention_dropout: $.attention_dropout,
      [if $.name_dropout != 0 then 'name_dropout']: $.name_dropout,
    } else { type: 'frozen', layers: 4, [if $.cpu_int8 then 'cpu_int8']: true }
  ),

  local token_embedders = {
    [if has_vectors then 'vectors']: { type: 'word_vectors' } + vector_file,
    [if $.characters then 'characters']: {
      type: 'character_encoding',
      embedding: { embedding_dim: 8, vocab_namespace: 'token_characters' },
      encoder: { type: 'character_cnn', embedding_dim: 8, num_filters: 50, widths: [3, 4, 5] },
    },
  },

  local teaching = if $.teacher == null && $.unlabelled_data == null then {} else {
    type: 'taught',
    [if $.teacher != null then 'teachers']: as_list($.teacher),
    [if $.teacher != null && $.train_data != null then 'teacher_weight']: $.teacher_weight,
    [if $.teacher != null && $.cpu_int8 then 'teacher_int8']: true,
    [if $.unlabelled_data != null then 'unlabelled_data']: as_list($.unlabelled_data),
    [if $.unlabelled_data != null then 'unlabelled_options']: $.unlabelled_options,
    [if device != 'auto' then 'teacher_device']: std.split(device, ',')[0],
  },

  // Field -> why it has no effect. One that the config never reads is noticed without an entry.
  without_effect:: {
    [if !$.context then 'lone_fraction']: 'context is false',
    [if !has_dev then 'patience']: 'no dev data is held out',
    [if !has_dev then 'validation_metric']: 'no dev data is held out',
    [if $.tune_threshold then 'threshold']: 'tune_threshold is true',
    [if $.head.type == 'tagger' then 'clash']: "a tagger's entities never overlap",
    [if $.head.type == 'tagger' then 'max_width']: "a tagger's entities have any width",
  },

  assert !(distributed && $.score_test) :
         'score_test needs a single device. Run `allennlp evaluate` after training.',
  assert !($.tune_threshold && $.head.type == 'region_proposer') :
         'tune_threshold is for a model that gives entities. A proposer is tuned by class_weights.',

  type: 'span_ner',
  random_seed: $.seed,
  numpy_seed: $.seed,
  pytorch_seed: $.seed,
  include_in_archive: ['assets', 'README.md'],
  initial_model:
    if $.continue_from == null || $.keep_labels then $.continue_from
    else { archive: $.continue_from, keep_labels: false },
  vocabulary:
    if $.continue_from == null
    then { type: 'from_instances' }
    else { type: 'continued', archive: $.continue_from },

  dataset_reader: reader {
    lone_fraction: $.lone_fraction,
    [if $.case_fraction != 0 then 'case_fraction']: $.case_fraction,
  },
  validation_dataset_reader: reader,
  train_data_path:
    if $.train_on_dev then as_list($.train_data) + as_list($.dev_data)
    else if $.train_data == null then [] else $.train_data,
  validation_data_path: if has_dev then $.dev_data,
  test_data_path: $.test_data,
  evaluate_on_test: $.score_test,
  datasets_for_vocab_creation: ['train'],
  data_loader: {
    batch_sampler: {
      type: 'passages',
      batch_pieces: $.batch_pieces,
      [if $.gpu_batch_pieces != null then 'gpu_batch_pieces']: $.gpu_batch_pieces,
      min_batches: $.min_epoch_steps,
    },
  } + teaching,
  validation_data_loader: { batch_sampler: { type: 'passages', batch_pieces: 2048, noise: 0 } },

  model: $.head {
    encoder: {
      [if $.use_transformer then 'passage_embedder']: passage_embedder,
      [if token_embedders != {} then 'word_embedder']: { token_embedders: token_embedders },
      [if $.contextualizer != null then 'contextualizer']: $.contextualizer,
      dropout: $.input_dropout,
    },
    clash: $.clash,
    [if $.decoder != null then 'decoder']: $.decoder,
    [if !std.member([[], null], $.metrics) then 'metrics']: as_list($.metrics),
    [if $.initializer != null then 'initializer']: $.initializer,
    [if $.regularizer != null then 'regularizer']: $.regularizer,
    threshold: if !$.tune_threshold then $.threshold,
    cpu_bf16: $.cpu_bf16,
  },

  trainer: {
    num_epochs: $.epochs,
    patience: $.patience,
    validation_metric: $.validation_metric,
    optimizer: {
      type: 'fused_adamw',
      lr: $.learning_rate,
      weight_decay: $.weight_decay,
      [if $.fine_tune && $.use_transformer then 'parameter_groups']: [
        [['passage_embedder\\.transformer\\.'], { lr: $.encoder_learning_rate }],
      ],
    },
    learning_rate_scheduler: $.schedule,
    grad_norm: $.grad_norm,
    checkpointer: { keep_most_recent_by_count: 1, [if !distributed then 'save_every_num_seconds']: 900 },
    callbacks: [
      { type: 'progress' },
      { type: 'console_logger', should_log_inputs: false },
      { type: 'tensorboard', should_log_parameter_statistics: false, should_log_learning_rate: true },
    ] + (if device == 'mps' then [{ type: 'move', device: device }] else [])
      + (if $.tune_threshold then [{ type: 'tune_threshold' }] else []),
    use_amp: $.gpu_precision != 'fp32',  // dropped where the device turns out to be a CPU
    [if $.gpu_precision == 'bf16' || $.gpu_precision == 'fp16' then 'amp_dtype']: $.gpu_precision,
    run_confidence_checks: false,
    [if device != 'auto' && !distributed then 'cuda_device']: devices[0],
  },
  distributed: if distributed then { cuda_devices: devices },
}
