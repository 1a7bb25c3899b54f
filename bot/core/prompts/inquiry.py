"""What the Host is given when a person asks it about the roundtable."""

from collections.abc import Iterable

from bot.core.domain.inquiry import Inquiry
from bot.core.domain.model_call import Prompt
from bot.core.domain.public_view import PromptView
from bot.core.domain.source import Source
from bot.core.prompts import blinding, prompt
from bot.core.prompts.fitting import size_of
from bot.core.prompts.host import CitingPrompt, joined
from bot.core.synthesis import form
from bot.core.synthesis.material import host_material

MAX_POINTS = 4
TITLE = "Question to the Host"


def inquiry_prompt(
    view: PromptView, inquiry: Inquiry, sources: Iterable[Source], window: int | None
) -> CitingPrompt:
    """The request for an answer, in at most `window` bytes. `sources` are those that this Host may read."""
    table = view.table
    language = table.language or "the language of the teammate's question"
    system = prompt("inquiry", limit=str(MAX_POINTS), language=f"Write in {language}.")
    named = blinding.named_in(table, inquiry.question)
    keys = "; ".join(f"{label} is {blinding.token(table.participant(label))}" for label in named)
    title = f"{TITLE} from {inquiry.by.name}" + (f" ({keys})" if keys else "")
    free_bytes = None if window is None else window - size_of(system, title + inquiry.question)
    material = host_material(view, free_bytes, sources=sources, with_replies=True)
    user = joined([*material.parts, (title, inquiry.question)])
    cites = form.list_of(form.sentence_number(material.citable))
    point = form.fields(point=form.TEXT, cites=cites, source_quote=form.OPTIONAL_TEXT)
    schema = form.fields(points=form.list_of(point, most=MAX_POINTS), not_addressed=form.OPTIONAL_TEXT)
    return CitingPrompt(Prompt(system=system, user=user, schema=schema), material)
