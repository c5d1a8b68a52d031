from importlib.util import find_spec

import pytest

from tests.needs import require
from tests.pretrained.texts import ARTICLE, WRITTEN


@pytest.fixture(scope="package", autouse=True)
def assets(tmp_path_factory):
    """The cache of converted models, which starts empty. Downloads stay in the hub's usual one."""
    require(find_spec("ctranslate2"), "run .ci/install-pretrained")
    folder = tmp_path_factory.getbasetemp() / "assets"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("huggingface_hub.constants.HF_ASSETS_CACHE", str(folder))
        patch.setenv("HF_ASSETS_CACHE", str(folder))
        yield folder


@pytest.fixture(scope="package")
def bart(assets, tmp_path_factory):
    """The folder of a tiny BART that has learned to write `WRITTEN`, whatever it reads."""
    import torch
    import transformers

    blank = transformers.BartTokenizer(
        vocab={"<s>": 0, "<pad>": 1, "</s>": 2, "<unk>": 3, "<mask>": 4}, merges=[]
    )
    tokenizer = blank.train_new_from_iterator([ARTICLE, WRITTEN], 600, show_progress=False)
    sizes = {"layers": 1, "attention_heads": 2, "ffn_dim": 64}
    sizes = {f"{side}_{name}": size for side in ("encoder", "decoder") for name, size in sizes.items()}
    torch.manual_seed(0)
    config = transformers.BartConfig(
        vocab_size=len(tokenizer), d_model=64, max_position_embeddings=256, **sizes
    )
    model = transformers.BartForConditionalGeneration(config)
    optimizer = torch.optim.Adam(model.parameters(), 5e-3)
    for _ in range(120):
        optimizer.zero_grad()
        model(**tokenizer(ARTICLE[:80], text_target=WRITTEN, return_tensors="pt")).loss.backward()
        optimizer.step()
    model.generation_config.update(
        forced_bos_token_id=0, min_length=1, max_length=100, no_repeat_ngram_size=0
    )
    folder = tmp_path_factory.mktemp("bart")
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
