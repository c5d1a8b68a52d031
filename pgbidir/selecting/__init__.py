"""The default summarizer, which makes a summary of a document's own sentences.

    `article`   reads a text into sentences, with their places in its structure
    `network`   scores its words and sentences, from `features`
    `pointers`  finds the words by which a sentence leans on another
    `search`    finds the set of sentences, whole or shortened, with the best expected ROUGE

These are written once, over the functions of `arrays`. Their argument `xp` is that module, or its twin for
TensorFlow, so that training and the export run the same code as Python does.
"""
