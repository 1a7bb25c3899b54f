"""Keeping addresses that the Host was not given out of what it writes.

A source can tell the Host to put a secret into an address, which a picture or a preview then sends with no click.
Programs render the Host's text in ways that we do not know, so nothing here relies on how markdown is parsed.
"""

import re

LEFT_OUT = "[…]"

_REST = r"(?:[^\s<>\"`()\[\]\u2014-\u2027\u3000-\u303f\uff00-\uffef]|\([^\s<>\"`()]*+\)|\[[^\s<>\"`\[\]]*+\](?!\())"
_LABELS = r"(?:[a-z0-9-]{1,63}+\.){1,9}"
# Slack and GitHub also make a link of an address that has no scheme. A name such as "Node.js/Deno" is none.
_ADDRESS = re.compile(
    rf"""
    (?<![a-z0-9]) (?: [a-z][a-z0-9+]{{0,20}}+:// | (?:https?|mailto|data):(?=\S) | //(?=\w) | www\.
      | [\w.+-]{{1,64}}+@{_LABELS}[a-z]{{2}}
      | {_LABELS}[a-z]{{2,}}+(?=(?::\d+)?(?:/{_REST}{{0,200}}?)?\?\w)
      | {_LABELS}(?-i:com|org|net|io|co|ai|app|dev|example)(?=(?::\d+)?/\w)
      | \d{{1,3}}+(?:\.\d{{1,3}}+){{3}}(?=(?::\d+)?(?:/\d*+[a-z]|/?\?\w))
      | [a-z0-9-]{{1,63}}+\.{_LABELS}(?-i:com|org|net|io|co|ai|app|dev|example)\b
    ) {_REST}*+
    """,
    re.VERBOSE | re.IGNORECASE,
)
_TRAILING = ".,;:!?'*_~»"
_LINK = re.compile(r"!?\[([^\[\]]*+)\]\(\s*+(?=<?(?:https?://|www\.))", re.IGNORECASE)
# A space in one of these places ends a picture, a link, a link's definition, or a tag that has an address.
_JOINT = re.compile(
    r"(?<=!)(?=\[)|(?<=\])(?=[(:])|(?<=<)(?=[a-z][\w-]*+(?:[\s/][^>=]{0,2000}+=|:\S))", re.IGNORECASE
)


def without_new_addresses(written: str, material: str) -> tuple[str, bool]:
    """The text with each link written out as "label (address)", and whether an address was left out of it."""
    left_out = []

    def checked(found: re.Match[str]) -> str:
        address = found[0].rstrip(_TRAILING)
        if re.search(rf"{re.escape(address.rstrip('/'))}(?![a-zA-Z0-9-]|\.[a-zA-Z0-9])", material):
            return found[0]
        left_out.append(address)
        return LEFT_OUT + found[0][len(address) :]

    text = _ADDRESS.sub(checked, _LINK.sub(r"\1 (", written))
    return _JOINT.sub(" ", text), bool(left_out)
