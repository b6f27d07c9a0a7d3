// For annotations that miss entities or get them wrong. Train with it once, and then again with
// that model as the teacher: see docs/few-labels.md.
{
  marked_share:: 'auto',
  tune_threshold:: false,
  validation_metric:: '-loss',  // the likelihood of the noisy dev data, given that it misses some
}
