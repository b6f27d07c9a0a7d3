// Li 2021, step two, for OntoNotes 5. Published test F1 with BERT-base: 86.7.
(import 'proposer_ontonotes.jsonnet') + (import 'templates/two_stage.libsonnet') + {
  proposer_archive:: 'runs/proposer_ontonotes/model.tar.gz',
  proposer_command:: 'allennlp train training_config/proposer_ontonotes.jsonnet',
  epochs:: 3,  // the paper does not say
}
