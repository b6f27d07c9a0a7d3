"""Builds span-ner, with a patched AllenNLP inside it. See docs/install.md."""

import shutil
import sys
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

ROOT = Path(__file__).resolve().parent
sys.path.insert(0, str(ROOT))

from upstream.build import build  # noqa: E402

REQUIREMENTS = [
    "chardet>=7.8,<8",
    "filelock>=3.13,<5",
    "httpx>=0.23,<1",
    "huggingface-hub>=1.3,<2",
    "jinja2>=3.1,<4",
    "joblib>=1.4,<2",
    "jsonnet>=0.21,<1",
    "numpy>=2.0,<3",
    "openpyxl>=3.1,<4",
    "phonenumberslite>=9,<10",
    "pyahocorasick>=2.1,<3",
    "pyarrow>=17,<40",
    "pytest>=8,<10",
    "pypdf[crypto]>=7.4,<8",
    "python-docx>=1.2,<2",
    "python-stdnum>=2,<3",
    "regex>=2024.4,<2030",
    "scipy>=1.13,<2",
    "selectolax>=1.0,<2",
    "tabulate[widechars]>=0.10,<1",
    "tokenizers>=0.22,<1",
    "torch>=2.10,<3",
    "tqdm>=4.66,<5",
    "transformers>=5.0,<6",
    # For AllenNLP alone.
    "base58>=2.1,<3",
    "cached-path>=1.8,<2",
    "dill>=0.3.8,<1",
    "h5py>=3.11,<4",
    "lmdb>=1.5,<4",
    "matplotlib>=3.8,<4",
    "more-itertools>=10,<12",
    "nltk>=3.9,<4",
    "scikit-learn>=1.5,<2",
    "sentencepiece>=0.2,<1",
    "spacy>=3.8,<4",
    "tensorboardX>=2.6,<3",
    "termcolor>=2,<4",
]

EXTRAS = {
    "onnx": [
        "onnx>=1.17,<2",
        "onnxruntime>=1.20,<2",
    ],
    "serve": [
        "fastapi>=0.115,<1",
        "starlette>=0.40,<2",
        "uvicorn>=0.30,<1",
    ],
    "ray": [
        "ray[data]>=2.61,<3",
    ],
    "benchmarks": [
        "accelerate>=1.1,<2",
    ],
    "dev": [
        "datasets>=3,<6",
        "griffelib>=2,<3",
        "hypothesis>=6.100,<7",
        "import-linter>=2.6,<3",
        "mypy>=1.13,<3",
        "pandas>=2.2,<4",
        "playwright>=1.48,<2",
        "pytest-xdist>=3.6,<4",
        "ruff>=0.8,<1",
        "schemathesis>=4,<5",
    ],
}

# Folders of the checkout that the wheel holds inside span_ner: see `shipped_folder`.
SHIPPED_FOLDERS = ["training_config", "fixtures/sample_corpus"]


class BuildWithShippedFolders(build_py):
    def run(self) -> None:
        if self.editable_mode:
            super().run()
            return
        shutil.rmtree(self.build_lib, ignore_errors=True)  # or a deleted file would be shipped
        super().run()
        for folder in SHIPPED_FOLDERS:
            shutil.copytree(ROOT / folder, Path(self.build_lib, "span_ner", folder))


patched = build().relative_to(ROOT)

setup(
    name="span-ner",
    version="0.1.0",
    description="Flat and nested named entity recognition on AllenNLP.",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license_expression="Apache-2.0",
    license_files=["LICENSE"],
    python_requires=">=3.11.4",
    install_requires=REQUIREMENTS,
    extras_require=EXTRAS,
    packages=find_packages(include=["span_ner", "span_ner.*"]) + find_packages(str(patched)),
    package_dir={
        "span_ner": "span_ner",
        "allennlp": (patched / "allennlp").as_posix(),
        "allennlp_models": (patched / "allennlp_models").as_posix(),
    },
    package_data={
        "": ["py.typed", "LICENSE", "NOTICE"],
        "span_ner": ["**/*"],
        "allennlp.tools": ["EVALB/**/*"],
    },
    exclude_package_data={"": ["*.pyc"]},
    entry_points={
        "console_scripts": ["allennlp = span_ner.commands.main:main"],
        "allennlp.plugins": ["span_ner = span_ner.plugin"],
        "spacy_factories": ["span_ner = span_ner.spacy_component:make_component"],
    },
    cmdclass={"build_py": BuildWithShippedFolders},
)
