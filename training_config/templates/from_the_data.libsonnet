// A mixin that leaves the encoder, the epochs and more to the training data. Training decides each
// `auto` once, says what it chose, and stores that in the run's config.json.
local helpers = import 'helpers.libsonnet';

local settings = {
  // Each is {name, layers, learning_rate, batch_pieces, pieces}. The first is taken, and a later one
  // replaces it if it cuts the text into at most the fraction `pieces` of that one's word pieces.
  encoder_choices:: error 'List the encoders that `auto` chooses from.',
  // Each is [word pieces, epochs]. The last that the training data reaches is taken. An encoder
  // above may have its own list, as `epochs`.
  epoch_choices:: error 'List the epochs that `auto` chooses from.',
};

settings {
  fields+:: std.objectFieldsAll(settings),

  encoder:: 'auto',
  epochs:: 'auto',
  sigmoid:: 'auto',
  join_words:: 'auto',

  encoder_layers:: if helpers.chooses_encoder(self) then 'auto' else super.encoder_layers,
  encoder_learning_rate:: if helpers.chooses_encoder(self) then 'auto' else super.encoder_learning_rate,

  choices: { encoders: $.encoder_choices, epochs: $.epoch_choices },
}
