"""The shapes in which credentials are written, as tables of regular expressions.

Each shape has cues: words in lower case, one of which any text of that shape holds. Looking for
them is far quicker than matching. This module imports nothing, so that the hook can do that first.
"""

TOKENS = {
    "a private key": (("-----begin ",), r"-----BEGIN [A-Z ]*PRIVATE KEY"),
    "an AWS access key": (("akia", "asia"), r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    "a GitHub token": (
        ("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"),
        r"\b(?:gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,})",
    ),
    "a GitLab token": (("glpat-",), r"\bglpat-[\w-]{20,}"),
    "a Slack token": (
        ("xox", "hooks.slack"),
        r"\bxox[abeprs]-[\w-]{10,}|hooks\.slack\.com/services/T\w+/B\w+/\w{20,}",
    ),
    "a Stripe key": (("k_live_", "k_test_"), r"\b[sr]k_(?:live|test)_[A-Za-z0-9]{16,}"),
    "a Google API key": (("aiza",), r"\bAIza[\w-]{35}"),
    "an API key": (("sk-",), r"\bsk-(?:ant-|proj-|(?=[\w-]{0,80}[A-Za-z0-9]{20}))[\w-]{20,}"),
    "a registry token": (
        ("npm_", "pypi-", "hf_"),
        r"\b(?:npm_[A-Za-z0-9]{36}|pypi-AgE[\w-]{40,}|hf_[A-Za-z0-9]{30,})",
    ),
    "a byheart token": (("byh_",), r"\bbyh_\d+_[0-9a-f]{8}_[0-9a-f]{48}"),
    "a SendGrid key": (("sg.",), r"\bSG\.[\w-]{20,}\.[\w-]{20,}"),
    "a signed token": ((".eyj",), r"(?<![\w-])eyJ[\w-]{10,}\.eyJ[\w-]{10,}\.[\w-]{10,}"),
}
"""The cues and the pattern of each sort of token that is known by its own letters."""

NAME_PARTS = ("pass", "pw", "secret", "token", "key", "auth", "credential")
"""The name of a variable, a flag or a header that holds a secret has one of these in it."""

VALUE = (
    r"""\\?"(?:\\[^"\n]|\\"(?![\s,}])|[^"\\\n]){1,4000}+\\?"|'[^'\n]{1,4000}+'(?:\\''[^'\n]*+')*+"""
    r"""|["'`]?(?:\\[^"\n]|[^\s"'`\\;|&]|[;|&](?![\s&|])|'(?=\w))++"""
)
"""A secret as it is written: in quotes, or else up to the next space or operator."""

_SECRET = f"({VALUE})"
_AFTER_USER = rf"""(?:"[^\s":]*+:([^"\n]++)|'[^\s':]*+:([^'\n]++)|[^\s:]*+:{_SECRET})"""


def _flag(letters: str) -> str:
    return rf"\s-[{letters}][ =]*+(?!-){_SECRET}"


COMMANDS = {
    ("mysql", "mariadb"): rf"\s-p{_SECRET}|\spassword +{_SECRET}",
    ("7z", "rar "): rf"\s-h?p{_SECRET}",
    ("curl",): rf"\s(?:-[A-Za-z]*[uU]|--(?:proxy-)?user)[ =]*+{_AFTER_USER}"
    rf"|\s(?:-b|--cookie|--oauth2-bearer) +{_SECRET}",
    ("http ", "https ", "xh "): rf"\s-a +{_AFTER_USER}",
    ("sshpass",): rf"^sshpass(?: -[^p\s]\S*+)*+{_flag('p')}",
    ("redis-cli", "valkey-cli"): rf"{_flag('a')}|\s(?i:auth) +(?:\w+ +(?=\w))?{_SECRET}",
    ("mongo", "login ", "cqlsh", "cypher-shell", "twine "): _flag("p"),
    ("sqlcmd", "bcp ", "zip ", "mosquitto_", "ipmitool"): _flag("P"),
    ("ldap", "-generic-password", "-internet-password"): _flag("w"),
    ("ssh-keygen",): _flag("NP"),
    ("openssl",): rf"\s-[kK] +{_SECRET}",
    ("smbclient", "rpcclient"): rf"\s(?:-U|--user)[ =]*+[^\s%]*+%{_SECRET}",
    ("lftp",): rf"\s-u +[^\s,]*+,{_SECRET}",
    ("sqlplus", "expdp", "impdp"): r"\s\w++/(\S+(?=@)|\S++)",
    ("freerdp",): rf"\s/p:{_SECRET}",
    ("nmcli", "machine "): rf"(?: login| connect) +\S++ +password +{_SECRET}",
    ("net user ",): rf"^\w++ \w++ +\S++ +(?!/){_SECRET}",
    ("convertto-securestring",): rf"^\S++ +(?:-String +)?(?!-){_SECRET}",
    ("put-parameter",): rf"\s--value[ =]{_SECRET}",
    ("htpasswd",): rf"\s-[A-Za-z]{{0,5}}b.*\s{_SECRET}",
    ("secret set",): rf"\s(?:-b|--body)[ =]{_SECRET}",
    ("vault login", "add_user ", "change_password "): rf"^\w++ \w++ +(?!-){_SECRET}",
    ("configure set", "config set", "git config", "setx "): (
        rf"(?i:password|_pass|secret|token|_key) +{_SECRET}"
    ),
}
"""By the words that start a command, a pattern for the secrets among its arguments."""

_READS_A_SECRET = r"(?:sudo -[A-Za-z]*S|chpasswd|passwd\b|--password-stdin|--with-token|secret set)"

PHRASES = {
    ("://",): r"://[^\s:/@]{0,100}+:([^\s/]{1,200})@|://([\w-]{20,200}+)@",
    ("authorization",): r"""(?i)authorization\\?["']?\s?[:=]\s?\\?["']?"""
    r"""(?:basic|bearer|token|digest|negotiate|ntlm|apikey|bot) +([^\s"'`\\]++)""",
    ("authorization:",): r"""(?i)authorization: *+([^\s"'`\\]{1,500}+)\\?["']""",
    ("cookie:",): r"""(?i)cookie: *+([\w.-]++=[^\n"'`]++)""",
    ("identified ",): rf"(?i)identified (?:with \w+ )?by +(?!password ){_SECRET}",
    ("password>", "secret>", "token>"): r"(?i)<(?:password|secret|token)>([^<\n]++)</",
    ("sig=", "signature="): r"(?i)[?&](?:sig|(?:x-amz-|x-goog-)?signature)=([\w%+/=-]{16,})",
    ("sudo -", "passwd", "-stdin", "--with-token", "secret set"): (
        rf"(?:echo|printf)(?: -\w+| ['\"]%s(?:\\n)?['\"])? +({VALUE}) *\|[^\n|;&]{{0,200}}?"
        rf"{_READS_A_SECRET}|{_READS_A_SECRET}[^\n|;&<]{{0,200}}+<<< *{_SECRET}"
    ),
}
"""By its cues, each other pattern whose group is a secret."""

_CUES = (
    *(cue for cues, _ in TOKENS.values() for cue in cues),
    *(cue for cues in (*COMMANDS, *PHRASES) for cue in cues),
    *NAME_PARTS,
    "bearer ",
)


def may_hold_secret(text: str) -> bool:
    """Return False if a text certainly has none of these shapes."""
    lowered = text.lower()
    return any(cue in lowered for cue in _CUES)
