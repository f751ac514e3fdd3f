"""Memory and rules for coding agents. `byheart.open()` gives a `Brain`.

Only the names in `__all__` are public. They load on first use, because the hook imports this
package before every tool call.
"""

from byheart.model import VERSION as _VERSION

__version__ = _VERSION

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.brain import Brain, open
    from byheart.core.results import Finding, Hit, ListedRule, Passage, Recall, Rules, Why, Written
    from byheart.formats.draft import Skipped
    from byheart.jobs.transfer.importing import Imported
    from byheart.model.item import Item
    from byheart.model.refusal import ByheartError, Failure, Refusal

__all__ = [
    "Brain",
    "ByheartError",
    "Failure",
    "Finding",
    "Hit",
    "Imported",
    "Item",
    "ListedRule",
    "Passage",
    "Recall",
    "Refusal",
    "Rules",
    "Skipped",
    "Why",
    "Written",
    "open",
]

if not TYPE_CHECKING:

    def __getattr__(name):
        """Import a public name on first use."""
        if name in __all__:
            # Cheapest first, so that asking for a small name imports little.
            homes = ("model.refusal", "model.item", "core.results", "formats.draft", "brain")
            for home in (*homes, "jobs.transfer.importing"):
                module = __import__(f"byheart.{home}", fromlist=[name])
                if name in vars(module):
                    return vars(module)[name]
        raise AttributeError(f"module 'byheart' has no attribute {name!r}")
