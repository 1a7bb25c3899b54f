"""Working with a roundtable that is never stored, for tests of the core alone."""

from bot.core.domain.public_view import PromptView, PublicRoundtable


def view_of(table):
    """What the store would give for this roundtable, whose long texts are all still unsaved."""
    public, texts = PublicRoundtable.of(table), table.unsaved_texts
    return PromptView(
        table=public,
        answers_by_turn={turn.id: texts[turn.text_key] for turn in public.visible_turns},
        syntheses_by_draft={draft.id: texts[draft.text_key] for draft in public.visible_drafts},
        replies=[],
        answers_by_inquiry={i.id: texts[i.text_key] for i in table.inquiries if i.text_key in texts},
        source_texts={each.id: texts[each.text_key] for each in table.admitted_sources},
    )
