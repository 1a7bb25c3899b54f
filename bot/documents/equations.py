"""Equations on one line, as in `(a+b)/2` or `sqrt(x^2+1)`. Their bare text would read ½ as 12."""

import re
from xml.etree.ElementTree import Element

_INVISIBLE_OPERATORS = re.compile("[\u2061-\u2064]")  # Such as "times".


def from_office_math(element: Element) -> str:
    """An equation from Word or PowerPoint (OMML), whose tags have lost their namespaces."""

    def part(name: str) -> str:
        return "".join(map(from_office_math, element.findall(name)))

    def each(name: str) -> list[str]:
        return [from_office_math(child) for child in element.findall(name)]

    def setting(name: str, default: str) -> str:
        found = element.find(f"{element.tag}Pr/{name}")
        return default if found is None else found.get("val", "")

    match element.tag:
        case "t":
            return element.text or ""
        case "del" | "moveFrom":
            return ""
        case "f" if setting("type", "bar") == "noBar":
            return f"{part('num')}; {part('den')}"
        case "f":
            return _fraction(part("num"), part("den"))
        case "sSup" | "sSub" | "sSubSup":
            return _scripts(_base(part("e")), part("sub"), part("sup"))
        case "sPre":
            return _scripts("", part("sub"), part("sup")) + part("e")
        case "limLow":
            return _scripts(part("e"), part("lim"), "")
        case "limUpp":
            return _scripts(part("e"), "", part("lim"))
        case "rad":
            return _root(part("e"), part("deg"))
        case "nary":
            return f"{_scripts(setting('chr', '∫'), part('sub'), part('sup'))} {part('e')}"
        case "d":
            return setting("begChr", "(") + setting("sepChr", "|").join(each("e")) + setting("endChr", ")")
        case "func":
            return f"{part('fName')} {_grouped(part('e'))}"
        case "acc":
            return _grouped(part("e")) + setting("chr", "\u0302")
        case "bar":
            return f"bar({part('e')})"
        case "m":
            return f"[{'; '.join(each('mr'))}]"
        case "mr":
            return ", ".join(each("e"))
        case "eqArr":
            return "; ".join(each("e"))
        case "oMathPara":
            return "; ".join(each("oMath"))
    return _joined([from_office_math(child) for child in element])


def from_mathml(element: Element) -> str:
    """An equation from a web page or an OpenDocument file, whose tags have lost their namespaces."""
    if element.tag in {"annotation", "annotation-xml", "mphantom"}:
        return ""
    parts = [from_mathml(child) for child in element]
    match [element.tag, *parts]:
        case ["mfrac", above, below] if element.get("linethickness", "").rstrip("ptxem") == "0":
            return f"{above}; {below}"
        case ["mfrac", above, below]:
            return _fraction(above, below)
        case ["msup" | "mover", base, raised]:
            return _scripts(_base(base), "", raised)
        case ["msub" | "munder", base, lowered]:
            return _scripts(_base(base), lowered, "")
        case ["msubsup" | "munderover", base, lowered, raised]:
            return _scripts(_base(base), lowered, raised)
        case ["mroot", base, degree]:
            return _root(base, degree)
        case ["msqrt", *_]:
            return _root(_joined(parts), "")
        case ["mfenced", *_]:
            return element.get("open", "(") + ", ".join(parts) + element.get("close", ")")
        case ["mtable", *_]:
            return f"[{'; '.join(parts)}]"
        case ["mtr", *_]:
            return ", ".join(parts)
    return _joined([_INVISIBLE_OPERATORS.sub(" ", (element.text or "").strip()), *parts])


class _OpenEnded(str):
    """A term that whatever follows directly would seem to belong to, as x would in `1/2x`."""


def _joined(terms: list[str]) -> str:
    terms = [term for term in terms if term]
    text = ""
    for before, term in zip(["", *terms], terms, strict=False):
        meet = text[-1:].isalnum() and (term[0].isalnum() or term[0] == "(")
        is_mixed_number = text[-1:].isdigit() and term[0].isdigit() and "/" in term
        needs_space = (meet and isinstance(before, _OpenEnded)) or is_mixed_number
        text += f" {term}" if needs_space else term
    return _OpenEnded(text) if terms and isinstance(terms[-1], _OpenEnded) else text


def _fraction(above: str, below: str) -> str:
    return _OpenEnded(f"{_grouped(above)}/{_grouped(below)}")


def _scripts(base: str, lowered: str, raised: str) -> str:
    marks = (f"{mark}{_grouped(text)}" for mark, text in (("_", lowered), ("^", raised)) if text.strip())
    return _OpenEnded(base + "".join(marks))


def _root(base: str, degree: str) -> str:
    return f"({base})^(1/{_grouped(degree)})" if degree else f"sqrt({base})"


def _base(term: str) -> str:
    return term if term.isalpha() else _grouped(term)


def _grouped(term: str) -> str:
    term = term.strip()
    return term if re.fullmatch(r".?|[\d.]+|\([^()]*\)", term) else f"({term})"
