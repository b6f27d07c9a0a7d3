"""Edits that restore AllenNLP's behaviour on current releases of torch and transformers."""

from upstream.patching import Edit, Replace, insert_before

OPTIMIZERS = "allennlp/training/optimizers.py"
TOKENIZER = "allennlp/data/tokenizers/pretrained_transformer_tokenizer.py"
CACHED_TRANSFORMERS = "allennlp/common/cached_transformers.py"

EDITS = (
    Edit(
        "transformers.AdamW is gone. Torch's AdamW stands in, and always corrects the bias.",
        Replace(OPTIMIZERS, "Optimizer, transformers.AdamW)", "Optimizer, torch.optim.AdamW)"),
        Replace(OPTIMIZERS, "            correct_bias=correct_bias,\n", ""),
        Replace(
            OPTIMIZERS,
            "        correct_bias: bool = True,\n    ):\n",
            """\
        correct_bias: bool = True,
    ):
        if not correct_bias:
            raise ConfigurationError("huggingface_adamw always corrects bias: drop correct_bias.")
""",
        ),
    ),
    Edit(
        "Tokenizers have no encode_plus, and refuse add_special_tokens when they are loaded.",
        Replace(TOKENIZER, ".encode_plus(", "(", count=4),
        Replace(TOKENIZER, "self._model_name, add_special_tokens=False, ", "self._model_name, "),
        Replace(TOKENIZER, "model_name, add_special_tokens=True, ", "model_name, "),
    ),
    Edit(
        "Tokenizers have no build_inputs_with_special_tokens.",
        Replace(
            "allennlp/data/token_indexers/pretrained_transformer_indexer.py",
            "self._tokenizer.build_inputs_with_special_tokens(segment)",
            """[t.text_id for t in self._allennlp_tokenizer.single_sequence_start_tokens]
                + segment
                + [t.text_id for t in self._allennlp_tokenizer.single_sequence_end_tokens]""",
        ),
    ),
    Edit(
        "transformers now loads weights in their stored precision. The rest of a model is fp32.",
        insert_before(
            CACHED_TRANSFORMERS,
            "    spec = TransformerSpec(\n",
            '    if "torch_dtype" not in kwargs:\n        kwargs.setdefault("dtype", "float32")\n',
        ),
    ),
    Edit(
        "transformers now skips loaded weights when initialising, so reinit_modules did nothing.",
        insert_before(
            CACHED_TRANSFORMERS,
            "            num_layers = transformer.config.num_hidden_layers\n",
            "            for parameter in transformer.parameters():\n"
            "                parameter._is_hf_initialized = False\n",
        ),
    ),
    Edit(
        "The arguments of transformers' language-modelling collator have changed places.",
        Replace(
            "allennlp/data/data_loaders/data_collator.py",
            "(tokenizer, mlm, mlm_probability)",
            "(tokenizer, mlm=mlm, mlm_probability=mlm_probability)",
        ),
    ),
    Edit(
        "ReduceLROnPlateau takes no verbose.",
        Replace(
            "allennlp/training/learning_rate_schedulers/pytorch_lr_schedulers.py",
            "            verbose=verbose,\n",
            "",
        ),
    ),
    Edit(
        "torch.device(0) raises where there is no accelerator, which hid AllenNLP's clear error.",
        Replace(
            "allennlp/common/util.py",
            "    return torch.device(device)\n",
            '    return torch.device("cuda", device)\n',
        ),
    ),
    Edit(
        "torch now counts a GPU whose driver is too old. The default device is then the CPU.",
        *(
            Replace(
                f"allennlp/training/{name}.py", "cuda.device_count() > 0", "cuda.is_available()"
            )
            for name in ("trainer", "gradient_descent_trainer")
        ),
    ),
    Edit(
        "Two of torch's CUDA calls are deprecated, and warned in the middle of a run's progress.",
        Replace("allennlp/common/util.py", "reset_max_memory_allocated", "reset_peak_memory_stats"),
        Replace(
            "allennlp/nn/util.py",
            "torch.cuda.LongTensor(size, device=device).fill_(1).cumsum(0) - 1",
            'torch.arange(size, device=f"cuda:{device}")',
        ),
    ),
    Edit(
        "Any device but the CPU was taken for a CUDA GPU, so evaluation failed on Apple's.",
        Replace(
            "allennlp/common/checks.py", 'device != torch.device("cpu")', 'device.type == "cuda"'
        ),
    ),
)
