"""The English word lists that tokenizing and its way back rely on."""

# Abbreviations that keep their full stop. These stand before a name, so a capital after them says nothing.
TITLES = (
    "mr mrs ms messrs mme mlle dr drs prof profs sen sens rep reps gov govs pres lt lieut col gen maj sgt "
    "cpl pvt pfc spc capt cmdr comdr brig adm det insp supt atty attys rev hon msgr st ste mt ft ave dept "
    "asst amb vs cf"
)
# These often end a sentence, which then gets a full stop of its own.
ENDINGS = (
    "jan feb mar apr jun jul aug sep sept oct nov dec mon tue tues wed thu thurs fri "
    "inc co cos corp ltd plc pty bros assn univ intl jr sr esq blvd rd rt bldg sq ph.d etc al est ext tel "
    "ala ariz calif colo conn ct fla ga ind kan kans ky md mich minn mo mont neb nev okla penn tenn va vt "
    "wis wisc wyo yorks lancs herts hants glos wilts worcs notts"
)
# These are ordinary words unless they have a capital.
ENDINGS_IF_CAPITAL = "ark del ill la mass miss ore pa tex wash"
# These are abbreviations only before a number.
BEFORE_NUMBERS = "no nos fig figs art pp op ca prop"

# Words that have a capital only for their place, and so are never taken for a name.
FUNCTION_WORDS = (
    "a about according after against all also although an and another any are as at because before being "
    "both but by despite during each earlier even every following for former from had has have he her here "
    "his how however if in into is it its just last later like many meanwhile more most my no not now of "
    "on once one only or other our over she since so some such than that the their then there these they "
    "this those though to under unlike until was we were what when where which while who why with yet you "
    "your"
)
# Names that need no article to vouch for their capital.
NAMES = (
    "monday tuesday wednesday thursday friday saturday sunday january february april june july august "
    "september october november december mr mrs dr"
)

# The `split_hyphens` style leaves the hyphen after these.
PREFIXES = (
    "a e u x agro ante anti arch be bi bio co counter cross cyber de eco ex extra inter intra macro mega "
    "micro mid mini multi neo non over pan para peri post pre pro pseudo quasi re semi sub super tri ultra "
    "un uni vice"
)
# And it leaves the hyphen before these.
SUFFIXES = "esque ette fest fold gate itis less most wise"
