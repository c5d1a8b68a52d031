"""A metric of one's own: the share of an article's words that its summary saves the reader.

pgbidir compare --plugins=examples/own_metric.py --metrics=saving --systems=lead3,default --data_path=...
"""

import pgbidir


@pgbidir.register_metric("saving")
def saving(summaries, references, articles):
    pairs = zip(summaries, articles, strict=True)
    return [1 - len(summary.split()) / max(len(article.split()), 1) for summary, article in pairs]
