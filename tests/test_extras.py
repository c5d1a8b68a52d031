import subprocess
import sys

import pytest

import pgbidir


@pytest.mark.parametrize(
    "command",
    [
        "demo --checkpoint=hf:google-t5/t5-small",
        "demo --faithful=checked",
        "compare --systems=lead3 --metrics=support",
    ],
)
def test_without_the_extra_a_flag_names_the_cure(cli, monkeypatch, command):
    monkeypatch.setitem(sys.modules, "ctranslate2", None)
    assert "pip install '.[pretrained]'" in cli(*command.split()).refusal
    with pytest.raises(pgbidir.UserError, match="support needs an extra"):
        pgbidir.support("It rained.", "It rained.")


def test_the_default_imports_none_of_the_extra():
    program = (
        "import sys, pgbidir.cli; pgbidir.cli.main(['demo']);"
        "assert not {'ctranslate2', 'huggingface_hub', 'torch', 'transformers'} & {*sys.modules}"
    )
    subprocess.run([sys.executable, "-c", program], check=True, capture_output=True)
