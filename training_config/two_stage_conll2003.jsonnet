// Li 2021, step two, for CoNLL-2003. Published test F1 with BERT-base: 91.8.
(import 'proposer_conll2003.jsonnet') + (import 'templates/two_stage.libsonnet') + {
  proposer_archive:: 'runs/proposer_conll2003/model.tar.gz',
  proposer_command:: 'allennlp train training_config/proposer_conll2003.jsonnet',
  epochs:: 3,  // the paper does not say
}
