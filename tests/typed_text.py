"""Text that people type and markdown would misread, and how to read it back from a file."""

from hypothesis import strategies as st

from tests.markup import READER, awkward_markdown

EXAMPLES = [
    "load is 2*3*4",
    "__init__.py",
    r"\\nas\logs\*.txt, ^\d+\.\d+$",
    "jobs:\n  build:\n\tsteps: []  \n\n\n# a comment\n1. a\n3. b\n7. c",
    "Optional<User> &lt; &amp; :smile: `a` ~b~ <!channel> @here",
]

_characters = st.characters(exclude_categories=("Cc", "Cs", "Cf", "Zl", "Zp"))
_fragments = st.sampled_from(EXAMPLES) | awkward_markdown | st.text(_characters, max_size=8)
typed_text = (
    st.lists(_fragments, min_size=1, max_size=3)
    .map(lambda parts: "".join(parts).replace("\r", ""))
    .filter(str.strip)
)


def quotations(markdown):
    """What a reader sees in each blockquote of a rendered file that holds one paragraph or one code block."""
    found = READER.parse(markdown)
    seen = []
    for at, token in enumerate(found):
        if token.type != "blockquote_open":
            continue
        if found[at + 1].type == "fence":
            seen.append(found[at + 1].content.removesuffix("\n"))
        elif found[at + 1].type == "paragraph_open":
            seen.append("".join(child.content for child in found[at + 2].children if child.type == "text"))
    return seen
