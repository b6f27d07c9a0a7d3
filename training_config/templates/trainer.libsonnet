// The trainer: where training starts from, its optimizer and schedule, and its device.
local helpers = import 'helpers.libsonnet';

local settings = {
  continue_from:: null,  // a model whose weights training starts from; new labels are added
  keep_labels:: true,  // it still decides the labels that the new data is not there to train; or a list
  seed:: 1,
  epochs:: 10,
  patience:: null,
  validation_metric:: '+f1',
  tune_threshold:: false,  // after training, take the threshold with the best F1 on dev

  optimizer:: { type: 'fused_adamw' },  // any Optimizer; it is given the three fields below
  learning_rate:: 2e-3,
  encoder_learning_rate:: 2e-5,
  weight_decay:: 0.01,  // null for an optimizer that has none
  schedule:: { type: 'warmup_fraction', warmup: 0.06 },
  grad_norm:: 1.0,
  gradient_accumulation:: 1,  // the batches that make one step
  moving_average:: null,  // a decay, such as 0.999: the averaged weights are scored and kept

  device:: 'auto',  // 'cpu', 'mps', 0, or for distributed training '0,1' or 'cpu,cpu'
  cpu_bf16:: true,  // train in bfloat16, on a CPU that has the instructions
  cpu_int8:: false,  // a frozen encoder or a teacher fills its cache in int8, if the CPU has AVX2
  gpu_precision:: 'auto',  // in training: 'bf16', 'fp16', 'fp32', or 'auto' for bf16 if the GPU has it
};

settings {
  fields+:: std.objectFieldsAll(settings),
  without_effect+:: {
    [name]: 'no dev data is held out'
    for name in ['patience', 'validation_metric']
    if $.validation_data_path == null
  },

  local device = std.toString(helpers.variable('SPAN_NER_DEVICE', $.device)),
  local devices = [
    if std.member(['cpu', 'mps', '-1'], name) then -1 else std.parseInt(name)
    for name in std.split(std.strReplace(device, ' ', ''), ',')
  ],
  local is_distributed = std.member(device, ','),

  random_seed: $.seed,
  numpy_seed: $.seed,
  pytorch_seed: $.seed,
  initial_model:
    if $.continue_from == null || $.keep_labels == true then $.continue_from
    else { archive: $.continue_from, keep_labels: $.keep_labels },
  vocabulary:
    if $.continue_from == null then { type: 'from_instances' }
    else { type: 'continued', archive: $.continue_from },

  trainer: {
    num_epochs: $.epochs,
    patience: $.patience,
    validation_metric: $.validation_metric,
    optimizer: helpers.without_nulls({
      lr: $.learning_rate,
      weight_decay: $.weight_decay,
      parameter_groups: if $.fine_tune && $.use_transformer then [
        [['passage_embedder\\.transformer\\.'], { lr: $.encoder_learning_rate }],
      ],
    } + helpers.as_part($.optimizer)),
    learning_rate_scheduler: $.schedule,
    grad_norm: $.grad_norm,
    num_gradient_accumulation_steps: $.gradient_accumulation,
    moving_average:
      if std.isNumber($.moving_average) then { type: 'exponential', decay: $.moving_average }
      else $.moving_average,
    checkpointer: { keep_most_recent_by_count: 1, [if !is_distributed then 'save_every_num_seconds']: 900 },
    callbacks: std.prune([
      { type: 'progress' },
      { type: 'console_logger', should_log_inputs: false },
      { type: 'tensorboard', should_log_parameter_statistics: false, should_log_learning_rate: true },
      if device == 'mps' then { type: 'move', device: device },
      if $.tune_threshold then { type: 'tune_threshold' },
    ]),
    run_confidence_checks: false,
    use_amp: $.gpu_precision != 'fp32',  // dropped where the device turns out to be a CPU
    [if std.member(['bf16', 'fp16'], $.gpu_precision) then 'amp_dtype']: $.gpu_precision,
    [if device != 'auto' && !is_distributed then 'cuda_device']: devices[0],
  },
  distributed: if is_distributed then { cuda_devices: devices },

  assert !(is_distributed && $.score_test) :
         'score_test needs a single device. Run `allennlp evaluate` after training.',
  assert !($.tune_threshold && $.head.type == 'region_proposer') :
         'tune_threshold is for a model that gives entities. A proposer is tuned by class_weights.',
  assert std.isNumber($.gradient_accumulation) && $.gradient_accumulation >= 1 && $.gradient_accumulation % 1 == 0 :
         'gradient_accumulation is the number of batches in a step: 1 or more.',
  assert if std.isNumber($.moving_average) then 0 < $.moving_average && $.moving_average < 1 else !std.isBoolean($.moving_average) :
         'moving_average is a decay between 0 and 1, such as 0.999, or null.',
}
