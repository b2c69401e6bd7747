"""The closed classes and the conventional short forms that the spelling table holds."""

from stsnn.builders.tables import short_forms
from stsnn.tables import spelling_flags

# Each unit's names. The first is its standard spelling.
_UNITS = """
millimeter millimeters millimetre millimetres mm; centimeter centimeters centimetre centimetres
cm; meter meters metre metres; kilometer kilometers kilometre kilometres km kms; inch inches; foot
feet ft; yard yards yd yds; mile miles mi; acre acres; hectare hectares; microgram micrograms mcg
ug μg; milligram milligrams mg; gram grams gramme grammes gm; kilogram kilograms kilo kilos kg
kgs; ounce ounces oz; pound pounds lb lbs; ton tons; tonne tonnes; milliliter milliliters
millilitre millilitres ml; centiliter centiliters centilitre centilitres cl; liter liters litre
litres ltr; gallon gallons; pint pints; quart quarts qt; cup cups; teaspoon teaspoons tsp;
tablespoon tablespoons tbsp; millisecond milliseconds msec; seconds sec secs; minute minutes mins;
hour hours hr hrs; day days; week weeks wk wks; month months mos; year years yr yrs; decade
decades; byte bytes; bit bits; kilobyte kilobytes kb; megabyte megabytes mb; gigabyte gigabytes
gb; terabyte terabytes tb; kbps; mbps; gbps; hertz hz; kilohertz khz; megahertz mhz; gigahertz
ghz; watt watts; kilowatt kilowatts kw; kwh; volt volts; ampere amperes amp amps; mah; calorie
calories; kilocalorie kilocalories kcal; degree degrees deg °; celsius centigrade; fahrenheit;
kelvin; mph; kph kmh; rpm; psi; pixel pixels px; piece pieces pcs; percent pct %; dollar dollars
usd $; euro euros eur €; gbp £; yen jpy ¥; rupee rupees inr ₹; cent cents ¢; pence; am; pm; bc bce
"""
UNITS = [names.split() for names in _UNITS.split(";")]
# No meaning is guessed for a unit's name, unless it is not the usual one: `GM` is seldom a gram.
UNIT_NAMES = {name for names in UNITS for name in names} - {"gm", "mos", "ltr", "pcs"}

_SAME_WORDS = """
a an; am 'm; are 're; have 've; will 'll wo; can ca; and &; x ×; okay ok; versus vs; until till;
toward towards; among amongst; while whilst; afterward afterwards; through thru; please
pls plz; thanks thx; mister mr; etcetera etc; - \u2212
"""
SAME_WORDS = [names.split() for names in _SAME_WORDS.split(";")] + UNITS

_MONTHS = "january february march april may june july august september october november december"
_DAYS = "monday tuesday wednesday thursday friday saturday sunday"
_WORDLIKE_DAYS = ["sat", "sun", "wed"]
# Words that have other readings too, so they stand for these only against a text that has them
_LONG_FORMS = """
i 1; v 5; x 10; m meter; g gram; l liter; h hour; s seconds; w watt; c celsius; f fahrenheit; in
inch; min minute; mo month; ms millisecond; gal gallon; cal calorie; ha hectare; £ pound; # number;
# no; no number; 's is; 'd would; u you; ur your; sept september; tues tuesday; thur thursday;
thurs thursday; cannot can not; cant can not; dont do not; doesnt does not; didnt did not; isnt is
not; arent are not; wasnt was not; werent were not; wont will not; wouldnt would not; couldnt could
not; shouldnt should not; hasnt has not; havent have not; im i am; ive i have; youre you are;
theyre they are; whats what 's; thats that 's; percent per cent; % per cent; ≥ > =; ≤ < =; gonna
going to; wanna want to; gotta got to; eg for example; ie that is; xmas christmas;
xray x ray; vneck v neck; uturn u turn
"""
LONG_FORMS = short_forms.merged(
    {name[:3]: [[name]] for name in f"{_MONTHS} {_DAYS}".split() if name != "may"},
    *({short: [form]} for short, *form in map(str.split, _LONG_FORMS.split(";"))),
    short_forms.CONVENTIONAL,
)

# Each group's words may replace one another, although they are decisive or prepositions.
_SYNONYMS = """
under below beneath underneath; above over; in inside within; in at; in into; to into; to toward;
on upon; on onto; on atop; beside by alongside near; about around regarding concerning; about on;
of for; of from; during in; through via; who whom; what which; not no never; nobody noone;
everyone everybody; all every each; last previous; next following;
in through; on at; on through; on along; on across; across through; us usa america; uk britain
"""
SYNONYMS = [words.split() for words in _SYNONYMS.split(";")]

_PLACED = (
    "under below beneath underneath above behind outside inside beyond between before after"
    " until "
    "till since against without except despite"
)
_VAGUE = (
    "in on at to from for of by with into onto upon atop over near beside alongside through via "
    "across along around about regarding concerning during within toward towards among off than"
)
_AUXILIARIES = (
    "is are was were am do does did has have had can ca could will wo would shall "
    "should may might must"
)
_QUESTION_WORDS = "when why where who whom whose how"
FLAGGED = {
    spelling_flags.UNIT: [name for names in UNITS for name in names]
    + "min mo ms gal cal ha".split(),
    spelling_flags.DECISIVE: (
        f"{_PLACED} {_MONTHS.replace(' may', '')} {_DAYS} {_QUESTION_WORDS} "
        "what whats today tomorrow yesterday tonight morning afternoon evening noon midnight "
        "north south east west unless $ € £ ¥ ₹ ¢ % ° #"
    ).split()
    + short_forms.DECISIVE
    + _WORDLIKE_DAYS,
    spelling_flags.PREPOSITION: f"{_PLACED} {_VAGUE}".split(),
    spelling_flags.ARTICLE: ["a", "an", "the"],
    spelling_flags.FUNCTION: "a an the of and & for in on to at by with".split(),
    spelling_flags.OPENER: f"{_AUXILIARIES} {_QUESTION_WORDS} what whats which".split(),
    spelling_flags.SHORT: ("max temp dept univ est fig vol ed ref doc app admin info ad").split(),
    spelling_flags.INITIALS: ["it", "who"],
    spelling_flags.AFTER_NAME: short_forms.AFTER_NAME + _WORDLIKE_DAYS,
    spelling_flags.LEAD_IN: (
        "# hi hello hey hiya howdy greetings good morning afternoon evening please pls plz "
        "sorry thanks ok okay excuse pardon"
    ).split(),
    spelling_flags.ACCENTED: (
        "cafe cafes resume naive cliche fiance fiancee facade decor creme brulee entree puree "
        "saute sauteed souffle jalapeno pinata deja matinee protege debut elite role"
    ).split(),
    spelling_flags.SIGN: [*"+=<>|~^*/\\@_[]{}.!'\"÷±≤≥√∞→←\u2212", "\u0338"],
    spelling_flags.SOFT_SIGN: [*"():;-·•。、¿¡®™©"],
    spelling_flags.QUESTION_MARK: ["?"],
    spelling_flags.LETTER: [*"bcdefghjklmnopqrstuvwxyz"],
    spelling_flags.LOOSE_NUMBER: ["one"],
}

# Words of other languages whose accents tell them from another word, so that they are no names
ACCENTS_COUNT = """
ano anos si el tu te mas esta este como que cuando donde quien papa mama bebe ou sur du des
tache peche mur schon bar mutter vater bruder zahlen konnte wurde hatte fur avo pais nos por
""".split()

# British and American spellings: a pattern, and what takes its place
VARIANT_RULES = [
    (r"(?<=..)our", "or"),
    (r"(?<=..[iy])s(?=e|ing|ation)", "z"),
    (r"(?<=.[tb])re(?=s?$)", "er"),
    (r"(?<=..)ll(?=ed|ing|er|or)", "l"),
    (r"ogue", "og"),
    (r"(?<=..)ence", "ense"),
    (r"[ao]e(?=...)", "e"),
    (r"mme(?=s?$)", "m"),
]
