"""`--faithful=clause`: a headline that is one sentence of the story, less some of its phrases.

    `words`    splits a sentence into words, and joins those that stay
    `network`  finds what each word hangs from, whether it may go, and whether a headline would have it
    `pruning`  chooses the sentence, and cuts phrases from it for as long as that is safe and pays

As in `selecting`, these are written once over `xp`, so that the export runs the same code as Python.
"""
