import re
from pathlib import Path

from setuptools import find_packages, setup

HERE = Path(__file__).parent
VERSION = re.search(r'__version__ = "(.+)"', (HERE / "pgbidir" / "__init__.py").read_text(encoding="utf-8"))[
    1
]
DOCUMENTS = ["mammoth>=1.11", "pypdfium2>=5.0", "striprtf>=0.0.29"]
# These folders go inside the package, so that presets, models and the demo work anywhere.
BUNDLED = {f"pgbidir.{name}": name for name in ("checkpoints", "examples", "flags")}

setup(
    name="pgbidir",
    version=VERSION,
    description="Pointer-generator summarization with a forward and a backward decoder, on TensorFlow 2",
    long_description=(HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license_expression="Apache-2.0",
    python_requires=">=3.11",
    packages=[*find_packages(include=["pgbidir", "pgbidir.*"]), *BUNDLED],
    package_dir=BUNDLED,
    package_data={"": ["*.flags", "*.pgb", "*.npz", "*.html", "*.md", "*.txt", "py.typed"]},
    install_requires=[
        "absl-py>=2.1",
        "chardet>=7.8",
        "filelock>=3.24.3",
        "keras>=3.12,<3.17",  # models/base.py uses two of its private names
        "loky>=3.5",
        "lxml>=6.0",
        "markdown-it-py>=3.0",
        "mdit-py-plugins>=0.4",
        "numpy>=2.0,<2.6",  # TensorFlow 2.22.1 accepts 2.6, and then fails to import
        "protobuf>=6.31.1",
        "pyrouge>=0.1.3",
        "regex>=2024.4.16",
        "tensorboard>=2.20",
        "tensorflow>=2.22",
        "tqdm>=4.66",
        "trafilatura>=2.0",
    ],
    extras_require={
        "documents": DOCUMENTS,
        "excel": ["openpyxl>=3.1"],
        "gpu": ["tensorflow[and-cuda]>=2.22"],
        "parquet": ["pyarrow>=16"],
        "pretrained": [
            "ctranslate2>=4.9",
            "huggingface-hub",
            "tokenizers",
            "torch>=2.13",
            "transformers>=5.27",
        ],
        "tagger": ["spacy>=3.8"],
        "dev": [
            *DOCUMENTS,
            *("build", "fpdf2", "hypothesis", "matplotlib", "mypy", "pyarrow>=16", "pytest", "pytest-xdist"),
            *("dask[dataframe,distributed]", "openpyxl>=3.1", "rouge-score>=0.1.2", "ruff"),
        ],
    },
    entry_points={"console_scripts": ["pgbidir = pgbidir.cli:main"]},
)
