"""Runs exported models on ONNX Runtime. Imports neither torch, AllenNLP nor transformers."""
