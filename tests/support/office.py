"""Word and OpenDocument files written as bare XML, and a quick way to read any file."""

from bot.documents.extraction import extract
from bot.documents.model import Hints
from tests.support.documents import archive

_ROOT = "http://schemas.openxmlformats.org"
NAMESPACES = (
    f'xmlns:w="{_ROOT}/wordprocessingml/2006/main" xmlns:m="{_ROOT}/officeDocument/2006/math" '
    f'xmlns:r="{_ROOT}/officeDocument/2006/relationships" xmlns:a="{_ROOT}/drawingml/2006/main" '
    f'xmlns:c="{_ROOT}/drawingml/2006/chart"'
)
DIAGRAM = (
    "<dataModel><ptLst><pt modelId='2'><t><p><r><t>Finance</t></r></p></t></pt><pt modelId='0' type='doc'/>"
    "<pt modelId='1'><t><p><r><t>Board</t></r></p></t></pt></ptLst>"
    "<cxnLst><cxn srcId='0' destId='1'/><cxn srcId='1' destId='2'/></cxnLst></dataModel>"
)


def read(data, name="upload"):
    """Read a file in this process, which is far cheaper than starting a child for it."""
    return extract(data, Hints(name))


def notes(found):
    return [str(note) for note in found.notes]


def docx(body, parts=None, **word_parts):
    """`word_parts` are the contents of parts such as `styles`; `parts` are whole files by their path."""
    contents = {"document": f"<w:body>{body}</w:body>"} | word_parts
    wrapped = {
        f"word/{name}.xml": f"<w:{name} {NAMESPACES}>{xml}</w:{name}>" for name, xml in contents.items()
    }
    return archive(wrapped | (parts or {}))


def relationships(**targets):
    """Each keyword is both the id and the kind of one relationship."""
    entries = (
        f"<Relationship Id='{kind}' Type='{_ROOT}/{kind}' Target='{target}' "
        f"TargetMode='{'External' if '://' in target else 'Internal'}'/>"
        for kind, target in targets.items()
    )
    return f"<Relationships>{''.join(entries)}</Relationships>"


def chart_xml(values, number_format):
    def points(items):
        return "".join(f"<pt idx='{place}'><v>{item}</v></pt>" for place, item in enumerate(items))

    return (
        f"<chartSpace><chart><plotArea><barChart><ser><tx><v>Share</v></tx><cat>{points(values)}</cat>"
        f"<val><formatCode>{number_format}</formatCode>{points(values.values())}</val>"
        "</ser></barChart></plotArea></chart></chartSpace>"
    )


def opendocument(kind, body, styles="", parts=None):
    """The readers drop namespaces, so these files are written without them."""
    content = f"<document><automatic-styles>{styles}</automatic-styles><body><{kind}>{body}</{kind}></body></document>"
    return archive(
        {"mimetype": f"application/vnd.oasis.opendocument.{kind}", "content.xml": content} | (parts or {})
    )
