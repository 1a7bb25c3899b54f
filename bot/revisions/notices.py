"""Why a revision led to no round, and why an objection stays open."""

from bot.core.formatting import clauses, without_full_stop
from bot.core.i18n import N_, _
from bot.core.notice import AnyNotice, Notice
from bot.revisions.models import MarkFinding


class Unchanged(Notice, kind="revision.unchanged"):
    is_cut: bool

    def __str__(self) -> str:
        if not self.is_cut:
            return _("The document is unchanged, so no seat was asked.")
        return _(
            "The part of the document that fits the seats is unchanged, so no seat was asked. "
            "To have a change in the rest checked, give a shorter version."
        )


RoundtableStopped = Notice.declare("revision.stopped", N_("the roundtable was stopped"))


class NotChecked(Notice, kind="revision.not_checked"):
    reasons: tuple[AnyNotice, ...]
    template = N_("The new version was not checked, and the old one stays: {reasons}.")

    def __str__(self) -> str:
        return self._fill_template(reasons=without_full_stop(clauses(map(str, self.reasons))))


# Translators: What became of an objection in a revised document. "It" is the model that raised the objection.
_FINDINGS: dict[MarkFinding, str] = {
    "added": N_("the new version has these words"),
    "removed": N_("this passage was removed"),
    "withdrawn": N_("withdrawn"),
    "open": N_("still open"),
    "person": N_("only its author can close it"),
    "no_answer": N_("no answer on the new version"),
    "silent": N_("its reply does not mark it"),
    "no_reason": N_("it withdraws it, but gives no reason"),
    "no_quotation": N_("it says fixed, but quotes nothing from the new version"),
    "too_short": N_("it says fixed, but quotes too few words to show that"),
    "not_found": N_("it says fixed, but its quotation is not in the new version"),
    "not_new": N_("it says fixed, but quotes words that were there when it objected"),
    "cut": N_("it says that a passage was removed, but the new version was not read whole"),
}


class Found(Notice, kind="revision.found"):
    """For use inside a sentence."""

    finding: MarkFinding

    def __str__(self) -> str:
        return _(_FINDINGS[self.finding])


FixUndone = Notice.declare("revision.fix_undone", N_("its earlier fix is gone"))
