"""The subcommands of `allennlp`: one module each, with `add_arguments(parser)` and `run(args)`."""
