// The data: its paths, the dataset readers and the data loaders.
local helpers = import 'helpers.libsonnet';

local split(corpus, name) =
  if corpus == null then error 'Name a corpus, such as "conll2003" or "custom".'
  else 'corpus:%s/%s' % [corpus, name];

local settings = {
  corpus:: null,
  train_data:: split(self.corpus, 'train'),  // or the path of a file or folder
  dev_data:: split(self.corpus, 'dev'),
  test_data:: split(self.corpus, 'test'),
  // Leave out of training what dev or test has too. A published corpus keeps its splits.
  drop_held_out:: self.corpus == null || self.corpus == 'custom',
  train_on_dev:: false,  // if true, the last epoch is kept, not the best
  score_test:: false,  // score the test data when training ends
  format:: null,  // recognised from the content
  read_options:: {},

  // Partial annotation
  annotated_labels:: null,  // the only labels that were looked for, in records that do not say
  marked_share:: 1,  // the share of the true entities that the data is taken to mark; or 'auto'
  incomplete_share:: 0.5,  // the same for incomplete records, which a term list gives

  // Distillation
  teacher:: null,  // a trained model, or a list of them, whose probabilities are soft targets
  teacher_weight:: if self.marked_share != 1 then 0.8 else 0.5,  // their part where there is gold too
  unlabelled_data:: null,  // raw text for them to label: a path, or a list
  unlabelled_options:: {},  // its read_options

  // Passages
  context:: true,  // false: one sentence and no margin
  passage_pieces:: 256,
  margin:: 64,
  fill_window:: false,  // widen the margins until the encoder's window is full
  special_pieces:: true,  // false: no [CLS] and [SEP] around a passage
  unit:: 'sentence',  // or 'paragraph'
  max_words:: 256,  // a longer unit is covered in overlapping parts
  split_hyphens:: false,  // in raw text
  line_breaks:: 'auto',  // which end a sentence of raw text: the writer's own, 'always' or 'never'
  stops:: 'raw',  // which sentences are shown with the full stop that they lack; or 'all' or 'none'
  piece_spans:: false,  // spans start and end at word pieces; 'auto' if the training data needs it
  join_words:: false,  // hide the spaces between split Thai or Chinese words; or 'auto'

  // Augmentation
  lone_fraction:: 0.15,  // context dropout: the share of training passages shown with no context
  case_fraction:: 0,  // the share of training passages shown in lower or in upper case

  // Batches
  batch_pieces:: 2048,
  gpu_batch_pieces:: null,  // on a GPU, batches grow towards this while an epoch keeps 100 of them
  min_epoch_steps:: 0,  // an epoch repeats a small corpus until it has this many
};

settings {
  fields+:: std.objectFieldsAll(settings),
  without_effect+:: { [if !$.context then 'lone_fraction']: 'context is false' },

  train_data_path:
    if $.train_on_dev then helpers.as_list($.train_data) + helpers.as_list($.dev_data)
    else if $.train_data == null then [] else $.train_data,
  validation_data_path: if !$.train_on_dev then $.dev_data,
  test_data_path: $.test_data,
  evaluate_on_test: $.score_test,
  datasets_for_vocab_creation: ['train'],

  local reader = {
    type: 'span_ner',
    format: $.format,
    read_options: $.read_options + helpers.without_nulls({ annotated_labels: $.annotated_labels }),
    marked_share: $.marked_share,
    incomplete_share: $.incomplete_share,

    passage_pieces: if $.context then $.passage_pieces else 0,
    margin: if $.context then $.margin else 0,
    fill_window: $.context && $.fill_window,
    [if !$.special_pieces then 'special_pieces']: false,
    unit: $.unit,
    max_words: $.max_words,
    split_hyphens: $.split_hyphens,
    line_breaks: $.line_breaks,
    stops: $.stops,
    piece_spans: $.piece_spans,
    [if $.join_words != false then 'join_words']: $.join_words,

    // The model's limits, to count the entities that are out of its reach.
    max_width: std.get($, 'max_width'),
    flat: $.clash == 'flat' || $.head.type == 'tagger',
    multi_label: std.get(std.get($.head, 'loss', {}), 'sigmoid', false),
  },
  dataset_reader: reader {
    lone_fraction: $.lone_fraction,
    case_fraction: $.case_fraction,
    [if $.drop_held_out then 'held_out']: 'auto',
  },
  validation_dataset_reader: reader,

  local device = std.toString(helpers.variable('SPAN_NER_DEVICE', $.device)),
  local distillation = helpers.without_nulls({
    type: 'taught',
    teachers: if $.teacher != null then helpers.as_list($.teacher),
    teacher_weight: if $.teacher != null && $.train_data != null then $.teacher_weight,
    teacher_int8: if $.teacher != null && $.cpu_int8 then true,
    teacher_device: if device != 'auto' then std.split(device, ',')[0],
    unlabelled_data: if $.unlabelled_data != null then helpers.as_list($.unlabelled_data),
    unlabelled_options: if $.unlabelled_data != null then $.unlabelled_options,
  }),
  data_loader: {
    batch_sampler: helpers.without_nulls({
      type: 'passages',
      batch_pieces: $.batch_pieces,
      gpu_batch_pieces: $.gpu_batch_pieces,
      min_batches: $.min_epoch_steps * $.gradient_accumulation,
    }),
  } + if $.teacher == null && $.unlabelled_data == null then {} else distillation,
  validation_data_loader: { batch_sampler: { type: 'passages', batch_pieces: 2048, noise: 0 } },
}
