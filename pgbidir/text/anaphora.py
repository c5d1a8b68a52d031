"""Which sentences refer back, and so need the one before them.

After any other, "He was fined" or "Sales have since fallen" says something else, and "We solve this problem"
says nothing. The patterns are for a sentence's tokens, with spaces between them.
`export/graph_ranking.py` runs them inside a graph.
"""

from collections.abc import Sequence

from pgbidir.text.rewrites import compiled

_LEAD_IN = "(?:to|in|on|from|with|by|for|after|despite|because|due|based|motivated|inspired) (?:[^ ,]+ ){0,3}"
REFERS_BACK = (
    "(?i:(?:he|she|they|it|his|her|their|its|this|that|these|those|such|both|another|others"
    "|but|and|yet|so|however|instead|then|also|still|meanwhile|otherwise|therefore|thus"
    "|moreover|furthermore|additionally|nevertheless|nonetheless|consequently|hence|likewise|conversely"
    "|for (?:example|instance)|on the other hand"
    "|(?:in (?:addition|contrast|particular|other words)|as a result|similarly|(?:more )?specifically"
    f"|second(?:ly)?|third(?:ly)?|{_LEAD_IN}(?:that|(?:this|these)(?: [^ ,]+){{0,2}})) ,"
    "|the (?:[0-9]+ ?- ?year ?- ?old|man|woman|boy|girl|pair|couple|suspect|victim|latter)) .*)"
)
# "In this project, we" speaks of the text itself, but "This project was cancelled" of one that it has named.
_ITSELF = "paper|work|study|article|report|document|week|month|year|morning"
REFERS_TO_ITSELF = (
    f"(?i:(?:this (?:{_ITSELF})"
    f"|{_LEAD_IN}this (?:{_ITSELF}|project|guide|chapter|weekend|season|afternoon|evening)) .*)"
)
REFERS_TO_A_TIME = "(?i:.* (?:has|have|had) since .*)"

_AUTHORS = "(?:(?:here|in this (?:paper|work|study)) (?:, )?)?(?:we|this (?:paper|work))"
# "Such as" and "such that" point ahead.
_POINTER = "(?:this|these|such (?:an?|(?:[b-su-z]|a[^s]|t[^h])[a-z]*)|the (?:above|former|latter))"
# So few words stand before the pointer that none is what it means. The last is not "in", for "in this paper".
REFERS_TO_A_POINT = (
    f"(?i:(?:{_AUTHORS} (?:instead|then|(?:[a-z]+ ){{0,2}}(?:[a-z]{{3,}}|of|on|to) {_POINTER})"
    f"|to [a-z]+ {_POINTER} (?:[a-z]+ )?(?:, )?we) .*)"
)


def refers_back(tokens: Sequence[str]) -> bool:
    """Tells whether a sentence needs the one before it, as one that begins with a pronoun does."""
    text = " ".join(tokens)
    if " since " in text.lower() and compiled(REFERS_TO_A_TIME).fullmatch(text):
        return True
    if compiled(REFERS_TO_A_POINT).fullmatch(text):
        return True
    return bool(compiled(REFERS_BACK).fullmatch(text) and not compiled(REFERS_TO_ITSELF).fullmatch(text))
