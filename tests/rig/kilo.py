"""Kilo, a fork of OpenCode with the same tools and flags."""

from .opencode import OpenCode


class Kilo(OpenCode):
    name = "kilo"
    program = "kilo"
    schema = "https://app.kilo.ai/config.json"

    def client_env(self):
        return {
            **super().client_env(),
            "KILO_TELEMETRY_LEVEL": "off",
            "KILO_DISABLE_SESSION_INGEST": "1",
            "KILO_NO_DAEMON": "1",
        }
