// Yu et al.: a BiLSTM-CRF in place of the biaffine scorer. It adds the BiLSTM if there is none.
(import 'crf_tagger.libsonnet') + {
  contextualizer:: if super.contextualizer == null then { type: 'highway_bilstm' } else super.contextualizer,
}
