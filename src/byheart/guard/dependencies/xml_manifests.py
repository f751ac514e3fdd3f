"""Read the manifests of Maven and .NET, which are XML."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from byheart.guard.dependencies.declared import Declared

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

_PACKAGE_ITEMS = ("packagereference", "packageversion", "globalpackagereference")


def read_pom(text: str) -> Declared:
    """Read a `pom.xml`. A dependency in the project's own group is taken to be a module of it."""
    project = _parse(text)
    own_group = _text_at(project, "groupId") or _text_at(project, "parent/groupId")
    properties = {one.tag: _text_at(one, ".") for one in project.iterfind(".//properties/*")}

    def filled_in(value: str) -> str:
        return re.sub(r"\$\{([\w.-]+)\}", lambda use: properties.get(use[1], use[0]), value)

    declared = Declared([], [])
    for dependency in project.iter("dependency"):
        group = filled_in(_text_at(dependency, "groupId"))
        artifact = filled_in(_text_at(dependency, "artifactId"))
        target = declared.others if group == own_group else declared.packages
        target.append(f"{group}:{artifact}")
    return declared


def read_msbuild(text: str) -> Declared:
    """Read a project, props or targets file. An item with `Update` only alters a package."""
    packages = []
    for element in _parse(text).iter():
        if element.tag.lower() in _PACKAGE_ITEMS:
            packages += element.get("Include", "").split(";")
    return Declared(packages, [])


def read_packages_config(text: str) -> Declared:
    """Read the list of packages that projects for the .NET Framework keep."""
    return Declared([package.get("id", "") for package in _parse(text).iter("package")], [])


def _parse(text: str) -> Element:
    """Return the root element, with no namespaces on the tags, or raise `ValueError`."""
    from xml.etree import ElementTree

    # No package's name holds an entity, and Maven takes those of HTML, which XML lacks.
    without_entities = re.sub(r"&[\w.:-]+;", "", text)
    try:
        root = ElementTree.fromstring(without_entities.lstrip())
    except ElementTree.ParseError as error:
        raise ValueError from error
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
    return root


def _text_at(element: Element, path: str) -> str:
    return element.findtext(path, "").strip()
