"""Short forms with a conventional meaning. Each stands for its long forms and for nothing else.

An entry is a short form and then its long forms, with `/` between them.
"""

Forms = dict[str, list[list[str]]]


def _forms(entries: str) -> Forms:
    parts = (entry.split(None, 1) for entry in entries.split(";"))
    return {short: [form.split() for form in forms.split("/")] for short, forms in parts}


def merged(*groups: Forms) -> Forms:
    found: Forms = {}
    for group in groups:
        for short, forms in group.items():
            known = found.setdefault(short, [])
            known += [form for form in forms if form not in known]
    return found


# The states and territories of the US, Canada and Australia, and a few other places
_PLACES = """
al alabama; ak alaska; az arizona; ar arkansas; ca california; co colorado; ct connecticut; de
delaware; fl florida; ga georgia; hi hawaii; id idaho; il illinois; in indiana; ia iowa; ks kansas;
ky kentucky; la louisiana / los angeles; me maine; md maryland; ma massachusetts; mi michigan; mn
minnesota; ms mississippi; mo missouri; mt montana; ne nebraska; nv nevada; nh new hampshire; nj
new jersey; nm new mexico; ny new york; nc north carolina; nd north dakota; oh ohio; ok oklahoma;
or oregon; pa pennsylvania; ri rhode island; sc south carolina; sd south dakota; tn tennessee; tx
texas; ut utah; vt vermont; va virginia; wa washington / western australia; wv west virginia; wi
wisconsin; wy wyoming; dc district of columbia; pr puerto rico; gu guam; ala alabama; ariz arizona;
calif california; colo colorado; conn connecticut; fla florida; kan kansas; mich michigan; minn
minnesota; mont montana; neb nebraska; nev nevada; okla oklahoma; penn pennsylvania; tenn
tennessee; tex texas; wis wisconsin; wyo wyoming; mass massachusetts; ab alberta; bc british
columbia; mb manitoba; nb new brunswick; nl newfoundland and labrador / newfoundland / netherlands;
ns nova scotia; nt northwest territories / northern territory; nu nunavut; on ontario; ont ontario;
pe prince edward island; pei prince edward island; qc quebec; sk saskatchewan; yt yukon; nsw new
south wales; qld queensland; tas tasmania; vic victoria; nyc new york city / new york; us united
states / united states of america; usa united states of america / united states; uk united kingdom;
gb great britain; uae united arab emirates; nz new zealand; eu european union; un united nations
"""
_ADDRESSES = """
n north; s south; e east; w west; ne northeast / north east; nw northwest / north west; se
southeast / south east; sw southwest / south west; nth north; sth south; st street / saint; rd
road; ave avenue; av avenue; blvd boulevard; dr drive; ln lane; ct court; crt court; pl place; sq
square; ter terrace; terr terrace; tce terrace; cir circle; cres crescent; hwy highway; fwy
freeway; pkwy parkway; expy expressway; tpke turnpike; trl trail; aly alley; xing
crossing; rte route; rt route; wy way; cl close; gdns gardens; grv grove; pde parade; pk park; hts
heights; jct junction; ctr center; cv cove; crk creek; lk lake; mt mount / mountain; mtn mountain;
ft fort; pt point; ste suite / sainte; apt apartment; fl floor; flr floor; bldg building; rm room;
bsmt basement; twp township; po post office
"""
_TITLES = """
dr doctor; prof professor; jr junior; sr senior; fr father; rev reverend; hon honorable; pres
president; gov governor; sen senator; rep representative; gen general; col colonel; capt captain;
lt lieutenant; sgt sergeant; cpl corporal; maj major; cmdr commander; esq esquire; inc
incorporated; corp corporation; co company; ltd limited; bros brothers; llc limited liability
company; plc public limited company
"""
# The other usual meanings of the forms above, and of the names of units
_OTHERS = """
rev revision / revenue; gov government; gen generation; col column; pt part / pint; pr public
relations / pull request; dc direct current; md medical doctor / managing director; po purchase
order; hr human resources; pm prime minister; mph miles per hour; kph kilometers per hour; rpm
revolutions per minute; psi pounds per square inch; kwh kilowatt hour; min minute / minimum; sec
section / secretary; amp amplifier; ml machine learning; kb knowledge base; id identification
"""
_CHAT = """
u you; ur your / you are; r are; ya you; yr your; thx thank you; ty thank you / thanks; tks
thanks; thnx thanks; thanx thanks; pls please; bc because; cuz because; coz because; bcoz because;
ppl people; abt about; msg message; tmrw tomorrow; tmr tomorrow; tonite tonight; nite night; tho
though; altho although; wat what; wut what; wen when; wud would; cud could; shud should; luv love;
sry sorry; rly really; gimme give me; lemme let me; dunno do not know; kinda kind of; sorta sort
of; outta out of; idk i do not know; btw by the way; imo in my opinion; fyi for your information;
asap as soon as possible; rn right now; nvm never mind; lmk let me know
"""

CONVENTIONAL = merged(*map(_forms, [_ADDRESSES, _PLACES, _TITLES, _OTHERS, _CHAT]))
# Everyday words too, which are codes only after a name or a number: Portland, OR
AFTER_NAME = ["hi", "in", "me", "oh", "ok", "on", "or", "mass"]
# Left over, one of these is a difference, as a name is. `ca` is also what is left of `can't`.
DECISIVE = sorted(_forms(f"{_ADDRESSES}; {_PLACES}; {_TITLES}").keys() - {*AFTER_NAME, "ca", "us"})
