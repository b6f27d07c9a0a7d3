"""Edits to the training loop."""

from upstream.patching import Add, Edit, Replace, add_import, insert_before

TRAINER = "allennlp/training/gradient_descent_trainer.py"
ACCELERATOR = "allennlp/nn/parallel/ddp_accelerator.py"

EDITS = (
    Edit(
        "Torch cannot clip a sparse gradient.",
        Add("allennlp/nn/gradients.py"),
        Replace(TRAINER, "from torch.nn.utils import clip_grad_norm_\n", ""),
        add_import(
            TRAINER,
            "from allennlp.nn.gradients import clip_grad_norm_, clip_grad_value_, gradient_norm",
        ),
        Replace(TRAINER, "torch.nn.utils.clip_grad_value_(", "clip_grad_value_("),
        Replace(
            TRAINER,
            "return torch.norm(\n",
            "return gradient_norm(parameters_to_clip",
            until=").item()",
        ),
        Replace(ACCELERATOR, "from torch.nn.utils import", "from allennlp.nn.gradients import"),
    ),
    Edit(
        "torch.cuda.amp is deprecated and has no bf16. The trainer's amp_dtype chooses the type.",
        Replace(TRAINER, "from torch.cuda import amp\n", "from torch import amp\n"),
        Replace(TRAINER, "from torch.cuda.amp.grad_scaler", "from torch.amp.grad_scaler"),
        add_import(TRAINER, "from allennlp.nn.gradients import choose_amp_dtype"),
        insert_before(
            TRAINER,
            "    enable_default_callbacks : `bool`",
            """\
    amp_dtype : `str`, optional, (default = `None`)
        With `use_amp`: "bf16" or "fp16". By default bf16, or fp16 on a GPU that has no bf16.

""",
        ),
        Replace(
            TRAINER,
            " = None,\n        **kwargs,\n",
            " = None,\n        amp_dtype: Optional[str] = None,\n        **kwargs,\n",
            count=2,
        ),
        insert_before(
            TRAINER, "            use_amp=use_amp,\n", "            amp_dtype=amp_dtype,\n"
        ),
        Replace(
            TRAINER,
            "        if self._use_amp:\n",
            """\
        self._amp_dtype = choose_amp_dtype(amp_dtype, self.cuda_device) if use_amp else None
        if self._amp_dtype == torch.float16:  # bf16 has the range of fp32, and needs no scaling
""",
            until="            if grad_scaling:\n",
        ),
        Replace(TRAINER, "amp.GradScaler()", "amp.GradScaler(self.cuda_device.type)"),
        Replace(
            TRAINER,
            "amp.autocast(self._use_amp)",
            "amp.autocast(self.cuda_device.type, self._amp_dtype, self._use_amp)",
            count=2,
        ),
        Replace(
            "allennlp/nn/util.py",
            "dtype == torch.float or dtype == torch.double:",
            "dtype in (torch.float, torch.double, torch.bfloat16):",
        ),
        Replace(ACCELERATOR, "from torch.cuda import amp\n", "from torch import amp\n"),
        Replace(
            ACCELERATOR,
            "amp.GradScaler()",
            "amp.GradScaler(next(self.model.parameters()).device.type)",
        ),
    ),
    Edit(
        "With fp16, accumulated gradients were summed. They are averaged, as without it.",
        Replace(
            TRAINER,
            ".on_backward(\n                            self, batch_outputs, backward_called\n",
            '.on_backward(\n                            self, {"loss": loss}, backward_called\n',
        ),
    ),
    Edit(
        "A distributed worker closes its process group, as torch now requires.",
        Replace(
            "allennlp/commands/train.py",
            "        return train_loop.model\n\n",
            "        return train_loop.model\n\n    dist.destroy_process_group()\n",
        ),
    ),
)
