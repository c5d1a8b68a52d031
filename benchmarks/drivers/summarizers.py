"""One summarizer on raw articles: ours, sumy's LexRank, or a Hugging Face model."""

import re
import time
from collections.abc import Callable

from benchmarks.drivers.protocol import serve

Loaded = tuple[Callable[[list[str]], list[str]], int]  # a function of articles, and its weights' bytes


def _pgbidir(name: str) -> Loaded:
    from pgbidir import Summarizer, bundled

    model, _, faithful = name.partition(":faithful=")
    summarizer = Summarizer.load(model, **{"faithful": faithful} if faithful else {})
    return summarizer.summarize, bundled.MODEL.stat().st_size


def _lexrank(name: str) -> Loaded:
    """`lexrank` takes three sentences, and `lexrank70` the best that fit in 70 words."""
    from sumy.nlp.stemmers import Stemmer
    from sumy.nlp.tokenizers import Tokenizer
    from sumy.parsers.plaintext import PlaintextParser
    from sumy.summarizers.lex_rank import LexRankSummarizer
    from sumy.utils import get_stop_words

    tokenizer, ranker = Tokenizer("english"), LexRankSummarizer(Stemmer("english"))
    ranker.stop_words = get_stop_words("english")
    words = name.removeprefix("lexrank")

    def fitting(best_first: list) -> list:
        left, taken = int(words), []
        for one in best_first:
            if (size := len(str(one.sentence).split())) <= left:
                left -= size
                taken.append(one)
        return taken

    def summarize(article: str) -> str:
        document = PlaintextParser.from_string(article, tokenizer).document
        return " ".join(map(str, ranker(document, fitting if words else 3)))

    return lambda articles: list(map(summarize, articles)), 0


def transformer(name: str, **changes: int) -> Loaded:
    """Searches with the model's published settings, as the summarization pipeline of transformers 4 did."""
    from transformers import AutoModelForSeq2SeqLM, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForSeq2SeqLM.from_pretrained(name)
    settings = model.config.task_specific_params["summarization"] | changes
    prefix, limit = settings.pop("prefix", ""), min(tokenizer.model_max_length, 1024)

    def summarize(article: str) -> str:
        inputs = tokenizer(prefix + article, truncation=True, max_length=limit, return_tensors="pt")
        text = tokenizer.decode(model.generate(**inputs, **settings)[0], skip_special_tokens=True)
        # T5 begins its sentences with a small letter, and they would be read as one.
        return re.sub(r"(?<=\w\w) ?\. (?=[a-z])", ".\n\n", text)

    return lambda articles: list(map(summarize, articles)), 4 * model.num_parameters()


def summarize(job: dict) -> dict:
    name = job["system"]
    run, size = (_lexrank if "lexrank" in name else transformer if "/" in name else _pgbidir)(name)
    began = time.perf_counter()
    summaries = run(job["articles"])
    return {"summaries": summaries, "seconds": time.perf_counter() - began, "bytes": size}


if __name__ == "__main__":
    serve(summarize=summarize)
