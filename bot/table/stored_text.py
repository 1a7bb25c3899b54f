"""Roundtable's own words inside stored texts. Prompts quote them in English, so they are translated when shown."""

from bot.core.i18n import N_, _, translate_stored

# Translators: A source's name.
PICTURES_IN = N_("Pictures in {document}")
# Translators: A source's name.
_SOURCE_NAMES = (
    N_("A source"),
    N_("A private source"),
    N_("A file"),
    N_("A Slack file"),
    N_("A Slack thread"),
    N_("Sent with the question"),
    N_("Slack thread in a DM (1 message)"),
    N_("Slack thread in a DM ({count} messages)"),
    N_("Slack thread in {channel} (1 message)"),
    N_("Slack thread in {channel} ({count} messages)"),
    N_("An earlier decision"),
    N_("Earlier decision from another channel ({day})"),
    N_("Earlier decision from another channel"),
    N_("Earlier roundtable"),
    N_("Earlier decision: {question}"),
    N_("Earlier roundtable: {question}"),
)
# Translators: A line of the topic brief.
_BRIEF_LINES = (
    N_("Decision: {text}"),
    N_("Options: none stated"),
    N_("Options: {text}"),
    N_("Criteria: none stated"),
    N_("Criteria: {text}"),
    N_("Constraints: none stated"),
    N_("Constraints: {text}"),
)


def source_name(name: str) -> str:
    """A source's name for people. A file's own name or a page's title stays as it is."""
    if (document := name.removeprefix(PICTURES_IN.format(document=""))) != name:
        return _(PICTURES_IN).format(document=translate_stored(document, _SOURCE_NAMES))
    return translate_stored(name, _SOURCE_NAMES)


def brief_text(text: str) -> str:
    """A topic brief for people, with the labels that `brief_from` put before its lines translated."""
    return "\n".join(translate_stored(line, _BRIEF_LINES) for line in text.split("\n"))
