"""Tell by a file's name whether it holds credentials or configuration."""

from __future__ import annotations

_SECRET_NAMES = frozenset(
    {".env", ".envrc", ".netrc", ".npmrc", ".pypirc", ".pgpass", ".git-credentials", ".htpasswd"}
    | {"credentials", "credentials.json", "credentials.toml", "kubeconfig", ".vault-token"}
    | {"id_rsa", "id_dsa", "id_ecdsa", "id_ed25519", ".dev.vars"}
)
_SECRET_STARTS = (".env.", "secrets.", "service-account")
_SECRET_ENDS = (".env", ".pem", ".key", ".p12", ".pfx", ".jks", ".keystore", ".tfvars")
_SECRET_IN_FOLDER = {"config": ".kube", "config.json": ".docker", "hosts.yml": "gh"}
_SAMPLE_ENDS = (".example", ".sample", ".template", ".dist", ".md", ".py", ".js", ".ts", ".go")
_CONFIG_NAMES = frozenset(
    {"package.json", "makefile", "justfile", "jenkinsfile", "procfile", "go.mod", "pom.xml"}
    | {".editorconfig", ".gitattributes", ".gitignore", ".gitconfig", ".env", "settings.json"}
    | {"config", "config.json", "biome.json", "vercel.json", "turbo.json", "settings.local.json"}
)
_CONFIG_STARTS = ("dockerfile", "tsconfig", ".eslintrc", ".prettierrc", ".env.", "build.gradle")
_CONFIG_ENDS = (".toml", ".ini", ".cfg", ".conf", ".yml", ".yaml", ".tf", ".properties")


def path_moments(path: str, writing: bool) -> set[str]:
    """Return the moments that reading or writing this file amounts to, judging by its name."""
    folder, _, name = path.replace("\\", "/").lower().rpartition("/")
    moments = set()
    looks_secret = (
        name in _SECRET_NAMES
        or name.startswith(_SECRET_STARTS)
        or name.endswith(_SECRET_ENDS)
        or _SECRET_IN_FOLDER.get(name) == folder.rpartition("/")[2]
    )
    if looks_secret and not name.endswith(_SAMPLE_ENDS):
        moments.add("credentials")
    if writing and _looks_like_config(name):
        moments.add("configure")
    return moments


def _looks_like_config(name: str) -> bool:
    return (
        name in _CONFIG_NAMES
        or name.startswith(_CONFIG_STARTS)
        or name.endswith(_CONFIG_ENDS)
        or ".config." in name
        or (name.startswith(".") and name.endswith("rc"))
    )


def moments_of_name(name: str) -> set[str]:
    """Return the moments that writing a file of this name could amount to, in any folder."""
    return path_moments(f"{_SECRET_IN_FOLDER.get(name, '')}/{name}", writing=True)
