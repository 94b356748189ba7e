"""XML from nested calls. Users' text stays text, less the characters that XML cannot hold."""

import re
from collections.abc import Iterable
from xml.etree import ElementTree

FORBIDDEN = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
XML_SCHEMA = {"xmlns:xs": "http://www.w3.org/2001/XMLSchema"}
Node = ElementTree.Element


def node(tag: str, content: str | Iterable[Node] = (), /, **attributes: str) -> Node:
    element = Node(tag, {name: FORBIDDEN.sub("", value) for name, value in attributes.items()})
    if isinstance(content, str):
        element.text = FORBIDDEN.sub("", content)
    else:
        element.extend(content)
    return element


def document(root: Node) -> bytes:
    ElementTree.indent(root)
    return ElementTree.tostring(root, "UTF-8", xml_declaration=True)
