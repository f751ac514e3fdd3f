"""The things that a sentence spells out, and what kind of thing each could be.

A span is text in backticks or quotes, or unquoted text that cannot be English, such as a path.
`mask` puts a mark in the place of each, so that the grammar around them can be read alone.
"""

from __future__ import annotations

import re
from dataclasses import dataclass
from itertools import takewhile

MARK = r"§\d+"
"""Matches the mark that stands for a span."""

_SUBCOMMANDS = {
    "git": "add|am|branch|checkout|cherry-pick|clean|commit|config|filter-branch|merge|pull|push"
    "|rebase|reset|restore|revert|rm|stash|switch|tag|worktree",
    "npm|pnpm|yarn|bun": r"run [a-z][\w:-]*|install|add|ci|test|lint|build|dev|publish|typecheck",
    "pip3?|poetry|uv|brew|apt|apt-get|gem|bundle|composer": "install|add|sync|update|upgrade",
    "cargo": "build|check|clean|clippy|fmt|publish|test|update",
    "terraform|kubectl|pulumi|helm": "apply|destroy|delete|up|upgrade|uninstall",
    "docker": "compose (?:up|down)|push|system prune",
    "rm|sed|chmod": r"-\w+",
}
"""The subcommands by which a program is known without backticks, as in "git push"."""
_UNQUOTED_COMMANDS = "|".join(
    f"(?:{tool}) (?:{subcommands})".replace(" ", "[ ]")
    for tool, subcommands in _SUBCOMMANDS.items()
)
_ONLY_PROGRAMS = (
    "npm|npx|pnpm|pnpx|yarn|bunx|pip3?|pipx|pipenv|conda|pytest|ruff|mypy|pyright|eslint|prettier"
    "|tsc|rubocop|rspec|gofmt|gofumpt|golangci-lint|phpstan|phpunit|swiftlint|swiftformat|sudo"
    "|docker-compose|pre-commit|kubectl|pkill|killall|grep|sed|awk|curl|wget|cmake|mvn"
    "|xcodebuild|flake8|isort|vitest|clang-format|rustfmt"
)
"""Names of programs that are no English words, and so need no backticks."""
_PROGRAMS = frozenset(
    f"{_ONLY_PROGRAMS.replace('|', ' ')} "
    "pip pip3 git gh glab jj bun deno node python python3 uv uvx poetry cargo go make just task "
    "mise rake rails bundle composer php ruby gem docker podman terraform helm brew apt apt-get "
    "rm mv cp cat ls cd find head tail rg fd kill chmod ssh scp rsync bash sh jest mocha "
    "playwright black tox nox gradle gradlew dotnet swift flutter dart mix zig ninja bazel nix "
    "turbo nx tsx ts-node biome prisma psql mysql aws gcloud az vercel wrangler supabase vim "
    "nano less touch tee mktemp xargs perl tar clj lein sbt cabal rustup rustc ctest meson gcc "
    "clang conan pod fastlane expo eas ng vue-tsc webpack vite artisan ddev drush hatch pdm "
    "pixi rye flyctl heroku netlify firebase ansible-playbook hg svn lerna corepack nvm buck2 "
    "pylint oxlint nproc dune stylelint shellcheck".split()
)
_KEYWORDS = frozenset(
    "as assert async await bool case catch class const def default defer del else enum except "
    "export extends extern final fn for from func function global if impl import in inner int "
    "interface is left let mut new not order private protected pub public raise require return "
    "right select static string struct throw try type typeof union unsafe use using var void "
    "while with yield".split()
)
_EXTENSIONS = (
    "md|mdx|mdc|txt|rst|json|jsonc|jsonl|ya?ml|toml|lock|lockb|xml|ini|cfg|conf|env|sql|csv|pem|key"
    "|[cm]?[jt]sx?|pyi?|rb|go|rs|java|kts?|swift|cs|c|h|cpp|hpp|php|dart|exs?|sh|css|scss|html|vue"
    "|svelte|proto|graphql|prisma|sum|mod|gradle|plist|pbxproj|xcodeproj|snap|po|tf|tfstate|db"
    "|config|csproj|sln|props|resx|xlf|xsd|xcstrings|arb|pot|svg|ipynb|cc|scala|lua|zig|erb|nix"
)
_FILE = rf"[\w*.{{}},-]*[\w*}}]\.(?:{_EXTENSIONS})|\.(?:{_EXTENSIONS})"
_NAMED_FILES = (
    "Makefile|Dockerfile|Gemfile|LICENSE|NOTICE|CREDITS|AUTHORS|CHANGELOG|README|CODEOWNERS"
    "|node_modules"
)
_FOLDERS_AT_ANY_DEPTH = ("node_modules", "__pycache__", "__generated__", "__snapshots__", ".tox")
_LINT_RULE = re.compile(r" \(`(?:[\w@-]+/)*(?:no|prefer|enforce|require|consistent)-[\w/-]+`\)")
"""The name of the linter's rule that says the same, which is no path and no code."""
_ENDING_OF_FILES = re.compile(
    r"`\.(?!env|git|\w*rc`)\w{1,5}`(?:(?:,|,? or|,? and) `\.\w+`)* (?:source )?files?\b"
)
"""An ending that stands for the files that have it, as in "`.proto` files"."""
_AGENT_TOOLS = (
    r"Todo(?:Write|Read)|Task(?:Create|Update|List)|Web(?:Fetch|Search)|NotebookEdit|MultiEdit"
    r"|AskUserQuestion|(?:Enter|Exit)PlanMode|EnterWorktree|mcp__[\w*-]+"
)
_SPAN = re.compile(
    rf"""
      ``\s?(?P<double>.+?)\s?`` | `(?P<ticked>[^`\n]+)`
    | \[`?[^\]\n]*\]\((?P<link>(?!https?:)[^)\s#]+)[^)\s]*\)
    | (?<!\w)["“](?P<quoted>[^"“”`\n]{{1,60}})["”] | (?<!\w)'(?P<single>[^'`\n]{{1,40}})'(?!\w)
    | (?<![\w./@-])(?P<bare>
          (?:{_UNQUOTED_COMMANDS})(?:\ --?[a-zA-Z][\w-]*|\ \.(?=\s))*
        | (?:(?<=run\ )|(?<=Run\ ))(?:make|just|go)\ (?:test|lint|check|fmt|format|build|vet)
        | console\.\w+(?:\(\))? | @ts-[a-z-]+ | eslint-disable | !important
        | [A-Za-z_][\w.]*!?\(\)
        | (?:[A-Za-z]{{2,}}|t)\.[A-Z][a-z]\w*(?:\.\w+)* | use[A-Z][a-z]\w+ | @[A-Z][a-z]\w+
        | [A-Z]{{3,}}-[A-Z]{{3,}}(?=\ (?:comment|marker))
        | --[a-z][\w-]+ | (?:local|session)Storage
        | {_AGENT_TOOLS}
        | (?:[\w.*~-]+/)+(?:{_FILE}|\*+|(?=[\s,.;:)]|$))
        | (?:\./)?(?:scripts?|bin)/[a-z][\w-]+(?![\w/.]*[./]\w)
        | (?:packages|apps|crates|src|pkg)/[\w-]+(?:/[\w-]+)*(?![\w/.]*[./]\w)
        | (?:(?<=under\ )|(?<=inside\ ))[\w.-]+(?:/[\w-]+)+
        | \.env[\w.*]*(?<!\.) | (?!(?:Node|Next|Vue|Nuxt|Three)\.js)(?:{_FILE})
        | (?:{_ONLY_PROGRAMS})(?=(?:/(?:{_ONLY_PROGRAMS}))*(?![\w/-]))
      )(?![\w-])
    | (?<=[a-z]/)(?P<listed>{_ONLY_PROGRAMS})(?=(?:/(?:{_ONLY_PROGRAMS}))*(?![\w/-]))
    """,
    re.VERBOSE,
)
"""A span: text in backticks or quotes, a link's target, or bare text that is not English."""
_PLACEHOLDER = re.compile(
    r"""["']?(?:[<\[{].*|\$\w+|path/to/.*|\.\.\.|…)["']?|[A-Z]|[A-Z_]{4,}(?<!HEAD)"""
)
"""A word of a command that stands for any other: `<file>`, `$NAME`, `...`."""


@dataclass(frozen=True)
class Span:
    """One thing that a sentence spells out."""

    text: str
    is_quotation: bool = False
    """Whether it stood in quotation marks, as a word does, and not in backticks."""

    @property
    def is_flag(self) -> bool:
        """Whether it is an option of some command, such as `--force`."""
        return bool(re.fullmatch(r"--?[a-zA-Z][\w.-]*(?:[= ]\S+)?", self.text))

    @property
    def is_agent_tool(self) -> bool:
        """Whether it names a tool of an agent client."""
        return bool(re.fullmatch(_AGENT_TOOLS, self.text))

    @property
    def is_path(self) -> bool:
        """Whether it has the shape of a file, a folder or a glob."""
        if not re.fullmatch(r"[\w.*/~{},<>\[\]-]+", self.text) or self.is_flag:
            return False
        if self.text in ("process.env", "import.meta.env"):
            return False
        is_file = re.fullmatch(rf"{_FILE}|{_NAMED_FILES}|\.[a-z][\w.*-]+", self.text)
        return bool(is_file) or ("/" in self.text and any(map(str.isalpha, self.text)))

    @property
    def is_command(self) -> bool:
        """Whether it is plainly a command line, whatever the verb before it."""
        if not self.could_be_command:
            return False
        program, *arguments = self._command_words()
        is_script = re.match(r"\./|(?:[\w.]+/)*(?:bin|scripts?)/[\w.-]+$|.*\.sh$", program)
        has_flag = any(Span(argument).is_flag for argument in arguments)
        return program in _PROGRAMS or bool(is_script) or has_flag

    @property
    def could_be_command(self) -> bool:
        """Whether it is a command line if the sentence says to run it."""
        words = self._command_words()
        if not words or words[0] in _KEYWORDS or words[0].endswith("/"):
            return False
        is_code = re.search(r"\w\(| :?= |=>|;$", re.sub(r"""".*?"|'.*?'""", "", self.text))
        return not is_code and bool(re.fullmatch(r"[a-z.~][\w./+-]*", words[0]))

    def _command_words(self) -> list[str]:
        """Return its words from the program on, past a prompt and any variables."""
        return re.sub(r"^(?:\$ )?(?:[A-Z_]+=\S* )*", "", self.text).split()

    def as_command(self) -> str:
        """Return it as a rule names a command: up to its first placeholder."""
        words = re.sub(r"(?<=\w/)\.\.\.$", "*", self.text.removeprefix("$ ")).split()
        words = [re.sub(r"=(?:\.\.\.|…|<.*>)$", "", word) for word in words]
        has_an_option = len(words) > 1 and words[1].startswith("-") and words[0] not in _PROGRAMS
        if has_an_option and re.fullmatch(_SUBCOMMANDS["git"], words[0]):
            words.insert(0, "git")  # As in "never `push --force`".
        return " ".join(takewhile(lambda word: not _PLACEHOLDER.fullmatch(word), words))

    def as_glob(self) -> str:
        """Return it as a glob. A folder stands for all that is in it."""
        path = re.sub(r"<[^>]*>|\{[^},]*\}", "*", self.text.removeprefix("./").lstrip("/"))
        name = path.rstrip("/").rpartition("/")[2]
        if re.search(r"\.xc(?:odeproj|workspace|assets)$", name):  # These are folders.
            return re.sub(r"^\.", "**/*.", path.rstrip("/")) + "/**"
        if re.fullmatch(rf"\.(?!env$|config$)(?:\w+\.(?!ya?ml|json|toml))?(?:{_EXTENSIONS})", path):
            return f"*{path}"
        if re.fullmatch(rf"\.(?!env)(?:{_EXTENSIONS})\.\w+", path):
            return f"*{path}"
        if path.rstrip("/") in _FOLDERS_AT_ANY_DEPTH:
            return f"**/{name}/**"
        if path in ("README", "CHANGELOG"):
            return f"{path}*"
        is_dot_folder = name in (".git", ".github", ".claude", ".vscode", ".next", ".venv")
        has_no_ending = not re.search(r"[.*]", name) and not name[:1].isupper()
        if path.endswith(("/", "/*")) or is_dot_folder or has_no_ending:
            return path.removesuffix("/*").rstrip("/") + "/**"
        return path


def mask(text: str) -> tuple[str, tuple[Span, ...]]:
    """Return the text with a numbered mark in place of each span, and the spans."""
    spans: list[Span] = []

    def mark(match: re.Match[str]) -> str:
        group = match.lastgroup or ""
        spelled = match[group].strip()
        if _ENDING_OF_FILES.match(match.string, match.start()):
            spelled = f"*{spelled}"
        spans.append(Span(spelled, is_quotation=group in ("quoted", "single")))
        return f"§{len(spans) - 1}"

    text = _LINT_RULE.sub("", re.sub("[§¶]", " ", text).replace('\\"', '"'))
    text = re.sub(r'(?<=\w)\.(["”])(?= |$)', r"\1.", text)  # The full stop ends the sentence.
    without_bold = re.sub(r"(`[^`\n]*`)|(?<![/*])\*\*(?![/*])", r"\1", text)
    return _SPAN.sub(mark, without_bold), tuple(spans)
