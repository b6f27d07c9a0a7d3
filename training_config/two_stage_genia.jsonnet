// Li 2021, step two, for GENIA. Published test F1 with BERT-base: 75.9.
(import 'proposer_genia.jsonnet') + (import 'templates/two_stage.libsonnet') + {
  proposer_archive:: 'runs/proposer_genia/model.tar.gz',
  proposer_command:: 'allennlp train training_config/proposer_genia.jsonnet',
  epochs:: 10,
}
