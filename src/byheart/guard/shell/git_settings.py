"""The settings that a line gives git through variables, which mean the same as `git -c`."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from byheart.guard.shell.step import Step

_KEY = "GIT_CONFIG_KEY_"
_MAX_DIGITS = 9


def settings_from_variables(step: Step) -> list[str]:
    """Return each as `name=value`. Where two have one name, git goes by the later."""
    variables = step.assigns
    settings = _numbered_settings(variables)
    if parameters := variables.get("GIT_CONFIG_PARAMETERS"):
        settings += _quoted_settings(parameters)
    for option in step.call.values("--config-env"):
        name, _, variable = option.rpartition("=")
        settings.append(f"{name}={variables.get(variable, '$' + variable)}")
    return settings


def _numbered_settings(variables: dict[str, str]) -> list[str]:
    """Return the pairs that `GIT_CONFIG_COUNT` covers, or all if its value is not known."""
    count = variables.get("GIT_CONFIG_COUNT")
    if not count:
        return []
    keys = {name.removeprefix(_KEY): variables[name] for name in variables if name.startswith(_KEY)}
    numbers = sorted(filter(_is_number, keys), key=int)
    if _is_number(count):
        numbers = [number for number in numbers if int(number) < int(count)]
    return [f"{keys[n]}={variables.get(f'GIT_CONFIG_VALUE_{n}', '')}" for n in numbers]


def _is_number(text: str) -> bool:
    return text.isdecimal() and len(text) <= _MAX_DIGITS


def _quoted_settings(parameters: str) -> list[str]:
    """Return the settings in `'a.b=1' 'c.d'='2'`, or none if git would refuse its quotes."""
    import shlex

    try:
        return shlex.split(parameters)
    except ValueError:
        return []
