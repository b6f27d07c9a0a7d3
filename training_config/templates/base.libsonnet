// What every architecture shares: the model here, and the rest of an AllenNLP config in the three
// files at the end. A recipe or `--set` changes the hidden (::) fields.
// `allennlp train RECIPE --print-config` shows the result.
local helpers = import 'helpers.libsonnet';

local settings = {
  head:: error 'Import the template of an architecture.',
  clash:: 'nested',  // or 'flat', 'none', or 'auto' for flat if the training data is
  decoder:: null,  // a registered Decoder, in place of the greedy one
  threshold:: null,  // the least score that an entity needs; null is the architecture's own rule
  metrics:: [],  // registered Metrics, reported beside precision, recall and F1
  initializer:: null,  // as in AllenNLP: { regexes: [[REGEX, Initializer], ...] }
  regularizer:: null,  // likewise
};

settings {
  fields:: std.objectFieldsAll(settings),  // so that a misspelt one is caught

  // Field -> why it has no effect. One that the config never reads is noticed without an entry.
  without_effect:: {
    [if $.tune_threshold then 'threshold']: 'tune_threshold is true',
    [if $.head.type == 'tagger' then 'clash']: "a tagger's entities never overlap",
    [if $.head.type == 'tagger' then 'max_width']: "a tagger's entities have any width",
  },

  type: 'span_ner',
  include_in_archive: ['assets', 'README.md'],
  model: $.head {
    clash: $.clash,
    threshold: if !$.tune_threshold then $.threshold,
    cpu_bf16: $.cpu_bf16,
  } + helpers.without_nulls({
    decoder: $.decoder,
    metrics: if helpers.as_list($.metrics) != [] then helpers.as_list($.metrics),
    initializer: $.initializer,
    regularizer: $.regularizer,
  }),
}
+ (import 'data.libsonnet')
+ (import 'encoder.libsonnet')
+ (import 'trainer.libsonnet')
