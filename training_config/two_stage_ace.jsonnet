// Li 2021, step two, for ACE 2005. Published test F1 with BERT-base: 83.8.
(import 'proposer_ace.jsonnet') + (import 'templates/two_stage.libsonnet') + {
  proposer_archive:: 'runs/proposer_ace/model.tar.gz',
  proposer_command:: 'allennlp train training_config/proposer_ace.jsonnet',
  epochs:: 10,
}
