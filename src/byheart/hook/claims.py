"""Answer each event once, where a client has both setup's hooks and the plugin's.

The client gives both the same payload. The first to claim it answers, and the other says nothing.
Neither stands back for a hook that is only configured, because a client may skip that one.
"""

from __future__ import annotations

import time

from byheart.machine import places, stash

_LIFETIME = 60
"""Seconds. Longer than a client waits for one hook before it runs the next."""


def claim(payload: bytes, from_plugin: bool) -> bool:
    """Return whether this hook should answer the payload. If that cannot be told, it should.

    A claim holds for every copy of the payload, so that of two equal calls neither goes unjudged.
    """
    path = places.state("claims")
    with stash.Lock(f"{path}.lock", 1):
        now = time.time()
        claims = {
            key: (by_plugin, made_at)
            for key, (by_plugin, made_at) in stash.load_dict(path).items()
            if 0 <= now - made_at < _LIFETIME
        }
        key = stash.checksum(payload)
        if key in claims and claims[key][0] != from_plugin:
            return False
        stash.save(path, claims | {key: (from_plugin, now)})
    return True
