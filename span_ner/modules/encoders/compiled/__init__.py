"""The loops of Yu et al.'s BiLSTM, compiled for training: in C on a CPU, and in Triton on a GPU."""
