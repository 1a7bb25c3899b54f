"""What a seat is asked once a synthesis is shown. It gets no source, position or other seat's answer."""

from bot.core.domain.draft import Draft
from bot.core.domain.model_call import Prompt
from bot.core.domain.public_view import PublicView
from bot.core.prompts import prompt
from bot.core.prompts.fitting import size_of
from bot.core.prompts.host import CitingPrompt, joined
from bot.core.render.synthesis import statement_under_letters, synthesis_under_letters
from bot.core.synthesis import form
from bot.core.synthesis.confirmation import turn_with_open_verdict
from bot.core.synthesis.material import own_material
from bot.core.synthesis.statements import statements_about


def confirmation_prompt(view: PublicView, draft: Draft, label: str, window: int | None) -> CitingPrompt:
    table, synthesis = view.table.as_shown(draft), view.synthesis(draft)
    open_turn = turn_with_open_verdict(table, synthesis, label)
    about_verdict = f" {prompt('confirm-verdict')}" if open_turn else ""
    system = prompt("confirm", letter=table.participant(label).letter, verdict=about_verdict)
    statements = list(enumerate(statements_about(synthesis, label), 1))
    listed = "\n".join(
        f"{number}. {statement_under_letters(table, each, label)}" for number, each in statements
    )
    whole = synthesis_under_letters(table, synthesis.model_copy(update={"misreadings": ()}))
    free_bytes = None if window is None else window - size_of(system, whole, listed)
    material = own_material(view, label, table.answered, free_bytes)
    parts = [*material.parts, ("The Host's synthesis", whole), ("Statements credited to you", listed)]
    mark = form.fields(number=form.item_number(len(statements)), fair=form.TRUTH)
    asked = {
        "statements": form.list_of(mark, least=len(statements), most=len(statements)),
        "objection": form.sentence_number([*material.citable, form.NO_SENTENCE]),
    }
    if open_turn:
        asked["verdict"] = form.sentence_number([*material.numbers_in(open_turn.id), form.NO_SENTENCE])
    schema = form.fields(**asked)
    return CitingPrompt(Prompt(system=system, user=joined(parts), schema=schema), material)
