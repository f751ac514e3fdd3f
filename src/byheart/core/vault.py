"""The numbered folders of `init --layout vault`, which are the owner's to fill."""

from __future__ import annotations

from pathlib import Path

from byheart.machine.files import replace_private_file
from byheart.machine.stash import make_private_folder

FOLDERS = {
    "00_HUB": "Where to start: this page, and any maps of your own.",
    "01_BASE": "Five short pages about you. Agents are pointed to those you have filled in.",
    "10_ENTITIES": "People, companies, products and places, one page each.",
    "20_TIMELINE": "Journals, meeting notes and anything else with a date.",
    "30_ACTIONS": "Projects and tasks that are under way.",
    "40_KNOWLEDGE": "What you have learnt, by subject.",
    "50_SKILLS": "How you do the things that you do often.",
    "60_TEMPLATES": "Pages to copy from.",
    "70_SOURCES": "Articles, papers and transcripts, as they came.",
    "80_SHAREABLE": "What is fit to show other people.",
    "90_ARCHIVE": "What is finished.",
}
STARTERS = {
    "about-me": ("About me", "Who are you, what do you do, and what do you know well?"),
    "goals": ("Goals", "What are you working towards, and by when?"),
    "how-i-work": ("How I work", "Which tools, habits and hours should a collaborator know of?"),
    "voice": ("Voice", "How should writing that goes out in your name sound?"),
    "boundaries": ("Boundaries", "What should never be done without asking you?"),
}


def add_vault_layout(root: Path) -> None:
    """Add the folders and starter pages that are missing. Nothing is replaced."""
    rows = "".join(f"| `{name}` | {purpose} |\n" for name, purpose in FOLDERS.items())
    links = ", ".join(f"[[{name}]]" for name in STARTERS)
    hub = (
        "# Hub\n\nThe numbered folders are yours. byheart searches them and writes nothing in "
        f"them.\n\n| folder | holds |\n|---|---|\n{rows}\nStart with {links}.\n"
    )
    pages = {"00_HUB/hub.md": hub}
    for name, (title, question) in STARTERS.items():
        pages[f"01_BASE/{name}.md"] = f"# {title}\n\n<!-- {question} -->\n"
    for name in FOLDERS:
        make_private_folder(root / name)
    for path, text in pages.items():
        if not (root / path).exists():
            replace_private_file(root / path, text.encode())
