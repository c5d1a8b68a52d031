SENTENCES = [
    "The harbour board closed the north pier at Skelby on Monday after a storm cracked its deck.",
    "Engineers will inspect the wooden piles beneath it this week.",
    "Ferries will sail from the south pier until the repairs are finished.",
    "The harbour master, Ingrid Halvorsen, expects the work to cost £2 million.",
    "About 1,200 passengers use the ferries each day.",
    "Fishermen led by Tom Okafor have asked for their mooring fees to be waived.",
    "Nobody was hurt in the storm.",
]
ARTICLE = " ".join(SENTENCES)
TRUE = "The north pier at Skelby was closed after a storm."
MISSPELLED = "Ingrid Halverson expects the work to cost £2 million."
WRITTEN = f"{TRUE} {MISSPELLED}"
ORCHARD = (
    "A late frost has destroyed most of the apple blossom in the Wendle valley. Growers expect to pick a "
    "third of their usual crop in the autumn. The valley's cider mill will buy fruit from abroad for the "
    "first time. Orchard owners want the county to pay for heaters that protect the trees. The county will "
    "decide in June."
)
