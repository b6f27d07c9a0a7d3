"""Builds span-ner-runtime: span_ner's own source, with only what an exported model needs."""

import shutil
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).resolve().parent

# With the bounds that span-ner gives them.
REQUIREMENTS = [
    "chardet>=7.8,<8",
    "fastapi>=0.115,<1",
    "filelock>=3.13,<5",
    "httpx>=0.23,<1",
    "huggingface-hub>=1.3,<2",
    "jinja2>=3.1,<4",
    "joblib>=1.4,<2",
    "numpy>=2.0,<3",
    "onnxruntime>=1.20,<2",
    "openpyxl>=3.1,<4",
    "phonenumberslite>=9,<10",
    "pyahocorasick>=2.1,<3",
    "pypdf>=7.4,<8",  # without its extra for AES, which is large
    "python-docx>=1.2,<2",
    "python-stdnum>=2,<3",
    "regex>=2024.4,<2030",
    "selectolax>=1.0,<2",
    "starlette>=0.40,<2",
    "tabulate[widechars]>=0.10,<1",
    "tokenizers>=0.22,<1",
    "tqdm>=4.66,<5",
    "uvicorn>=0.30,<1",
]
EXTRAS = {"parquet": ["pyarrow>=17,<40"]}  # as large as all the rest together


def copy_source() -> None:
    """Copy the package and its licence here, as setuptools takes nothing from a folder above."""
    for stale in ("source", "build"):  # or a deleted file would be shipped
        shutil.rmtree(HERE / stale, ignore_errors=True)
    no_caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(HERE.parent / "span_ner", HERE / "source/span_ner", ignore=no_caches)
    shutil.copy(HERE.parent / "LICENSE", HERE / "source")


if not (HERE / "PKG-INFO").exists():  # an sdist has its copy already
    copy_source()

setup(
    name="span-ner-runtime",
    version="0.1.0",
    description="Runs span_ner's exported models, without torch or AllenNLP.",
    long_description=(HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license_expression="Apache-2.0",
    license_files=["source/LICENSE"],
    python_requires=">=3.11",
    install_requires=REQUIREMENTS,
    extras_require=EXTRAS,
    packages=find_packages("source"),
    package_dir={"": "source"},
    package_data={"span_ner": ["**/*"]},
    entry_points={"console_scripts": ["allennlp = span_ner.commands.main:main"]},
)
