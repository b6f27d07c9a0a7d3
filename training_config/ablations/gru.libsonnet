// Another Seq2SeqEncoder: AllenNLP's bidirectional GRU.
{ contextualizer:: { type: 'gru', hidden_size: 200, num_layers: 1, bidirectional: true } }
