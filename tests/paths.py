from pathlib import Path

ROOT = Path(__file__).parent.parent
CONFIGS = ROOT / "training_config"
SAMPLE = ROOT / "fixtures" / "sample_corpus"
TINY_CORPUS = ROOT / "fixtures" / "tiny.jsonl"
