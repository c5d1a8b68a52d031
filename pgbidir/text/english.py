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

# The lists below serve `prose` and `shortening`, and have no bearing on tokens.

# Abbreviations that never end a sentence, beside most `TITLES`.
LINKS = "e.g i.e eg ie v viz approx incl excl esp resp fr pt"
# Abbreviations that may end one, beside `ENDINGS`.
SHORT_FORMS = (
    "st ft ave dept ms rep govt mfg natl ed eds oz lb lbs tsp tbsp hr hrs min mins max sec yr yrs misc"
)
# Abbreviations before a number, beside `BEFORE_NUMBERS`.
REFERENCES = "eq eqs eqn ref refs sect ch chap vol vols para tab ex app alg thm cl sch reg ver"
# With a capital, these open a sentence, as `FUNCTION_WORDS` do.
OPENERS = "please do don't never always let thus therefore instead nevertheless moreover finally neither"
# No sentence or headline ends on one of these.
DANGLING = (
    "a an the and or but nor of to in on at by for from with as than that which whose its their his our "
    "your my is are was were has have had between into these those this any each such under be been said"
)
# A hyphen at a line's end belongs to the word after these, or before the next ones.
COMPOUND_STARTS = (
    "well self half non ex long short high low full twenty thirty forty fifty sixty seventy eighty ninety"
)
COMPOUND_ENDS = "based known term owned related old year scale free level specific called driven led"
# But never before these.
WORD_ENDINGS = "ing ings ed er ers est ly ness ish en ened age ages ern"

SPEECH_VERBS = (
    "said says say saying told tells tell added adds adding asked asks wrote writes explained explains "
    "claimed claims claim claiming insisted insists admitted admits warned warns argued argues stated states "
    "reported reports announced announces confirmed confirms recalled recalls replied replies continued "
    "noted notes tweeted shouted testified revealed reveals declared read reads "
    "acknowledged conceded alleges contends maintains maintained allege predicted concluded heard ruled"
)
# Shortening deletes nothing that holds one of these, or one of the `SPEECH_VERBS`.
NEGATIONS = "no not never none nor neither nobody nothing nowhere cannot without hardly barely unable"
CONDITIONS = (
    "if unless until provided providing assuming except excluding barring only when whenever once whether "
    "subject depending pending condition conditional contingent requires require required otherwise case"
)
HEDGES = (
    "may might could would should must shall perhaps maybe possibly possible potentially probably likely "
    "unlikely alleged allegedly reportedly apparently supposedly believed believes believe thought thinks "
    "suspected according appears appear appeared seems seem seemed suggests suggest suggested estimated "
    "expected rumoured rumored understood citing accused"
)
# Nor one of these, which often take back what the rest of the sentence says.
RETRACTIONS = (
    "but although though however yet despite instead later since now false falsely fake hoax untrue wrong "
    "wrongly mistake mistaken mistakenly error incorrect joke satirical parody fictional deny denies denied "
    "disputes disputed rejects rejected refuted retracted withdrawn withdrew overturned quashed acquitted "
    "cleared dropped dismissed discredited debunked cancelled canceled reversed unconfirmed unverified "
    "unproven failed fails refused deprecated obsolete turned proved innocent innocence guilty pardoned "
    "released void expired excludes excluded limited partly fabrication forgery myth unsafe dangerous "
    "opposite contrary fixed corrected repaired resolved restored replaced removed reverted solved"
)
# These mark a rule or an instruction, in which a clause between commas may well be a limit.
RULE_WORDS = "shall must should can you your any all every each hereby herein"
# With a comma after them, these tie a sentence to the one before, and say nothing of their own.
CONNECTIVES = (
    "however meanwhile moreover furthermore additionally also nevertheless nonetheless indeed still yet but "
    "and besides"
)
AUXILIARIES = "is was are were has have had will does did"
# Past tenses that do not end in -ed, and are seldom participles or nouns.
PAST_TENSES = (
    "went came took gave got began became fell rose won lost met ran saw spent fled drove wrote spoke threw "
    "broke grew flew wore knew chose sat stood struck made left found"
)
# A sentence that opens with one of these does not open with its subject.
ADVERBIALS = (
    "about according after against although amid among as at because before between by despite during "
    "earlier even for from here how however if in instead last later like meanwhile next now of on once over "
    "since so then there though through to today under unless unlike until what when whenever where whereas "
    "whether while whilst why with within without yesterday"
)
# After a comma, these start a phrase that only adds a result or an example.
PARTICIPLES = "including leaving making prompting causing sparking forcing raising bringing giving marking"
