"""The word lists that claims are parsed and compared with."""

from __future__ import annotations

from dataclasses import dataclass

from byheart.search.words import stem

PHRASES = {
    r"(?:pull|merge)[ -]request|\bmrs?\b": "pr",
    r"times? out|timed out": "timeout",
    r"local time ?(?:zones?)?": "localtime",
    r"type (?:hint|annotation)": "typehint",
    r"(?:doc|documentation) (?:string|comment)": "docstring",
    r"(?:environment|env) var(?:iable)?s?": "envvar",
    r"lock ?file": "lockfile",
    r"change ?log": "changelog",
    r"(snake|camel|pascal|kebab|title|sentence|upper|lower)[ _-]?case": r"\1case",
    r"(?:screaming|upper)[ _-]snakecase": "uppercase",
    r"(british|american|uk|us) (?:english|spelling)": r"\1english",
    r"(github) actions|(gitlab) ci": r"\1\2ci",
    r"merge commit": "mergecommit",
    r"squash[ -](?:and[ -])?merg(?:e|ing)": "squash merge",
    r"(styled)[ -]components|(css) modules": r"\1\2styles",
    r"async(?:/| and )await": "await",
    r"next to|alongside|beside|co-?located?(?: with)?": "beside",
    r"(?:source|version) control": "git",
    r"check(?:ed|s)? in(?:to)?(?= git| the repo|$)": "commit",
    r"defaults? to (on|off)": r"is \1 by default",
    r"(?:too|as well)(?=[.!]?$)": "may",
    r"(?:only |just )?once(?=[.!]?$| (?:a|per) )": "1 times",
    r"(?:turn|switch)(?:ed)? off": "disable",
    r"(?:turn|switch)(?:ed)? on": "enable",
    r"leave (?:out|off)|left out|refrain from|stay away from": "avoid",
    r"(?:no|not|never) (?:be )?(?:more|longer|larger|greater|bigger|deeper|wider|higher) than"
    r"|(?:not|never) exceed|at most|up to|less than|fewer than|shorter than": "max",
    r"(?:no|not) (?:less|fewer) than|at least|(?:more|longer) than": "min",
    r"no need (?:to|for)|need ?not|not (?:have|need) to|not (?:be )?(?:required|necessary|needed"
    r"|mandatory|require|need)|feel free to skip|(?:can|may) be (?:skipped|omitted)": "optional",
    r"no one": "nobody",
    r"no longer": "not",
    r"feel free to": "may",
    r"make sure|be sure|under (?:any|no) circumstances|at all(?: times)?|in advance": "",
    r"rather than|instead of|in place of|as opposed to": ", not",
    r"prior to|ahead of": "before",
    r"close to": "near",
    r"not (?:just|only|merely)": "besides",
    r"hard[ -]?delet(?:e|ion)|permanently delete": "hard delete",
    r"(?:its own|a new|the next|a separate) line": "nextline",
    r"the same line": "sameline",
    r"one (?:at a time|by one|after (?:the other|another))": "serial",
    r"plain[ -]text": "plaintext",
    r"capital letter|capitali[sz]ed?": "uppercase",
    r"the any(?: type)?|any type": "`any`",
    r"(?:unless|until) (?:asked|told|requested)(?: to)?": "",
    r"drop support for": "never support",
    r"raw sql|plain sql|sql by hand": "rawsql",
}
"""Patterns for runs of words that mean one thing, each with the word that stands for it."""

_SYNONYMS = """
    javascript:js typescript:ts postgres:postgresql,psql mongodb:mongo kubernetes:k8s
    config:configuration,settings docs:documentation,document database:db directory:folder,dir
    dependency:package,deps,library,lib function:func parameter:argument,param,args
    production:prod development:dev application:app delete:remove,erase,purge,strip
    reply:answer,respond,response error:exception secret:credential run:execute,invoke
    edit:modify,change,alter,touch indent:indentation retry:retries deploy:deployment,ship
    big:large,huge small:little,tiny short:brief,concise,terse long:verbose,lengthy,detailed
    start:startup,begin,boot ask:confirm,confirmation,permission approve:approval
    auto:automatic,automatically manual:manually,hand britishenglish:ukenglish
    americanenglish:usenglish sync:synchronous,synchronously async:asynchronous,asynchronously
    lazy:lazily null:nullable,nil
    pr:prs ci:pipeline test:spec raise:throw todo:fixme util:utility,helper
    child:kid woman:lady man:guy phone:telephone cut:slice,chop jump:leap talk:speak
    photo:picture,image bike:bicycle sea:ocean
"""
_SAME = {
    stem(word): stem(entry.partition(":")[0])
    for entry in _SYNONYMS.split()
    for word in entry.partition(":")[2].split(",")
}


def term(word: str) -> str:
    """Return the one form that stands for a word's inflections and plain synonyms."""
    root = stem(word)
    return _SAME.get(root, root)


def terms(words: str) -> frozenset[str]:
    """Return the terms of a space-separated list of words."""
    return frozenset(map(term, words.split()))


NEGATIONS = frozenset("not no never nobody none nothing neither nor nowhere".split())
REFUSING = terms(
    "avoid stop skip omit disable forbid ban prohibit disallow exclude forget prevent hide suppress"
)
"""Verbs that negate what follows, when they open a clause."""
REFUSED = frozenset(
    "forbidden banned prohibited disallowed discouraged deprecated disabled avoided omitted "
    "skipped excluded off unacceptable hidden disable".split()
)
CONDEMNING = frozenset(
    "violation violations mistake mistakes antipattern wrong bad harmful dangerous risky".split()
)
"""Words that refuse their subject, as in "skipping it is a violation"."""
PERMITTING = frozenset("may can allowed allow permitted fine ok okay acceptable welcome".split())
APPROVING = PERMITTING.union(
    """must should required mandatory necessary expected encouraged recommended preferred best
    good right safe standard""".split()
) - {"may", "can"}
"""Words that make a remark on an act an instruction, as in "squashing is required"."""
UNIVERSAL = frozenset("always all every each everywhere everything".split())
CONDITIONS = frozenset("when whenever if while unless until except once where".split())
PREPOSITIONS = frozenset("in on at to for with from into onto via through under inside as".split())
LINKS = frozenset("is are be was were".split())

FILLER = frozenset(
    """a an the this that these those there here it its they them their we our us you your i my me
    he she his her him of by and or but so also just please really ever very too then than do does
    did been being am has have had must should shall will would could some any anything something
    someone somebody who which what whose only own instead again yourself directly strictly such
    code codebase project repo repository file files side per both either about still now anymore
    e.g i.e etc like freely simply generally usually consistently""".split()
).union(PREPOSITIONS, LINKS, UNIVERSAL, NEGATIONS, PERMITTING, CONDITIONS - {"unless", "until"})
LIGHT = terms(
    """use add write include keep make put set follow prefer apply enable require need ensure
    choose stick go get take give provide create leave place live belong store remember try adopt
    rely mandatory necessary favor favour manage handle person define declare contain stay
    preserve retain maintain call"""
)
"""Words that say only that something is done, and not what."""
IDLE = LIGHT.union(map(stem, FILLER))
"""Search terms that say nothing of what a text is about."""
GENERIC = terms("style format statement syntax pattern convention keyword message operator")
"""Nouns that can follow the name of a thing without narrowing it."""
PLACING = terms("put place live belong store keep go save stay")
STAGES = terms("production staging development ci")
"""Where something runs, which is a case and no place to keep it."""
DIRECTED = terms("call import depend extend wrap own override inherit trigger")
"""Verbs whose subject and object cannot change places."""
ADDING = terms("support")
"""Verbs that can be true of several values at once."""
NAMING = terms("name target")
"""Verbs whose object is the one answer to a question."""
MEASURING = terms(
    """max min maximum minimum limit cap length long size wide width exceed wrap most expire last
    valid listen run version support target"""
)
VERSIONED = terms(
    "port version python node java go ruby php postgres react ubuntu timeout limit max min "
    "maximum minimum size length width coverage level depth target retry ttl jdk rust"
)
"""Words after which a number is a value, where after others it may be a mere label."""

NUMBERS = {
    word: number
    for number, word in enumerate(
        "zero one two three four five six seven eight nine ten eleven twelve".split()
    )
} | {"twice": 2, "fifteen": 15, "twenty": 20, "thirty": 30, "fifty": 50, "sixty": 60}
_MEASURES: dict[str, dict[str, float]] = {
    "time": {
        "ms millisecond": 0.001,
        "s sec second": 1,
        "m minute": 60,
        "h hr hour": 3600,
        "day": 86_400,
        "week": 604_800,
        "month": 2_592_000,
        "year": 31_536_000,
    },
    "bytes": {"byte": 1, "kb kib": 2**10, "mb mib": 2**20, "gb gib": 2**30},
    "width": {"character char column col": 1},
    "share": {"% percent": 1},
    "count": {"times attempt": 1},
}
UNITS = {
    term(word): (measure, size)
    for measure, sizes in _MEASURES.items()
    for words, size in sizes.items()
    for word in words.split()
}


@dataclass(frozen=True)
class Rivals:
    """A group of choices that exclude one another, such as npm, pnpm and yarn."""

    name: str
    members: frozenset[str]
    purpose: frozenset[str]
    """Words that only say what they are for."""
    needs_subject: bool
    """A project can hold several, so they clash only over one named thing."""


_EXCLUSIVE = """
    npm pnpm yarn bun | install dependency manager node javascript run script
    pip uv poetry pipenv conda pdm hatch | install dependency manager python environment virtual
    maven gradle sbt bazel | build tool java
    jest vitest mocha jasmine ava | test run runner framework
    pytest unittest nose | test run runner framework python
    playwright cypress selenium puppeteer | test browser e2e end run
    black ruff yapf autopep8 | format formatter python
    ruff flake8 pylint | lint linter python
    prettier biome dprint | format formatter javascript typescript
    eslint biome oxlint tslint | lint linter javascript typescript
    mypy pyright | type check checker python
    webpack vite rollup esbuild parcel | bundle bundler build
    react vue svelte angular solid | frontend framework ui build component
    django flask fastapi | web framework api backend build
    express fastify koa hono nestjs | web framework api backend build server
    redux zustand mobx jotai recoil | state management global
    prisma drizzle typeorm sequelize | orm database access query
    zod yup joi valibot | validate schema
    winston pino bunyan | log logger
    junit testng | test framework
    rspec minitest | test framework
    axios fetch ky | http request client
    httpx aiohttp urllib | http client
    moment dayjs luxon date-fns | date time
    tailwind styledstyles cssstyles sass scss bootstrap emotion | style css component
    terraform pulumi cloudformation cdk | infrastructure provision
    githubci gitlabci circleci jenkins travis | ci run pipeline
    docker podman | container run build
    tab space | indent
    snakecase camelcase pascalcase kebabcase uppercase lowercase titlecase sentencecase | name
    britishenglish americanenglish | spell
    utc localtime | zone
    rebase squash mergecommit | merge pr branch commit history
    rebase merge | pull update
    orm rawsql | query database access
    sameline nextline |
    semver calver | version release
    monorepo polyrepo |
    lf crlf | line end ending
    esm commonjs | module
"""
_BY_SUBJECT = """
    postgres mysql sqlite mongodb redis dynamodb mariadb memcached cassandra s3 memory |
    json yaml toml xml ini csv protobuf plaintext | format
    rest graphql grpc soap |
    javascript typescript python rust golang java kotlin ruby bash |
    aws gcp azure heroku vercel netlify cloudflare | host
    kafka rabbitmq sqs nats |
    english german french spanish japanese chinese portuguese italian russian korean | language
    google numpy sphinx | style format
    markdown restructuredtext asciidoc rst | format
    main master develop trunk | branch
    monday tuesday wednesday thursday friday saturday sunday |
    hourly daily nightly weekly monthly |
    past present imperative | tense mood
    single double | string
    named default |
    absolute relative | path
    functional class |
    interface alias | type
    uuid integer ulid |
    float decimal cent integer |
    await callback promise |
    sync async |
    auto manual |
    public private |
    mutable immutable |
    singular plural |
    short long |
    big small |
    formal casual informal |
    ascending descending |
    oldest newest |
    first last |
    top bottom |
    above below |
    light dark | mode theme
    true false |
    http https |
    client server |
    exact loose caret range latest | pin version
    strict loose lenient |
    soft hard |
    lazy eager |
    parallel serial sequential |
    inside outside |
    indoors outdoors |
    near far |
    day night |
    open closed |
    empty full |
    increase decrease |
    minimise maximise |
    minimize maximize |
    append prepend |
    horizontal vertical |
    inline external |
    quiet noisy |
    simple complex |
    temporary permanent |
    accept reject |
    allow deny block |
    high low |
    fast slow |
    flat nested |
    static dynamic |
    local global remote |
    explicit implicit inferred |
    stateful stateless |
    shared separate isolated dedicated |
    mock real |
    prefix suffix |
    left right |
    start end |
    early late |
    thin fat |
    deep shallow |
    optimistic pessimistic |
    offset cursor |
    encrypted plaintext |
    active passive | voice
    metric imperial | unit
    composition inheritance |
    monolith microservice |
    sit stand |
    raise swallow return | error null none
    fail ignore continue warn |
    fix ignore |
"""
RIVALS = tuple(
    Rivals(line, terms(line.partition("|")[0]), terms(line.partition("|")[2]), needs_subject)
    for table, needs_subject in ((_EXCLUSIVE, False), (_BY_SUBJECT, True))
    for line in table.strip().splitlines()
)
RIVALS_OF = {
    member: tuple(rivals for rivals in RIVALS if member in rivals.members)
    for group in RIVALS
    for member in group.members
}
