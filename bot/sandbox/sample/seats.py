"""A scripted seat. It knows only what its prompt holds, and says so wherever a model would have done more."""

from string import Template

from bot.sandbox.sample.script import ScriptedSeat, said_by_letter, script

NOTHING_NEW = "**Verdict:** My position stands.\n\nA scripted seat has one reply, and I have given it."
NOT_SHOWN = "**Verdict:** My position stands.\n\nMy scripted reply takes up an answer that I was not given."
STATEMENTS = "Statements credited to you"
ONLY_ENGLISH = "Write in the language of the question."


def speak(seat: str, parts: dict[str, str]) -> str:
    voices = script().voices
    role = parts.get("Your Role", "")
    voice = next((voices[name] for name in voices if role.startswith(f"You are the {name}")), voices[seat])
    said = said_by_letter(parts)
    text = _reply(voice, said) if said else voice.answer
    return "\n\n".join([text, *(f"_{caveat}_" for caveat in _caveats(parts, said))])


def confirm(parts: dict[str, str]) -> dict[str, object]:
    """The scripted Host credits a seat only with what it said, so every statement is fair."""
    numbers = (line.partition(".")[0] for line in parts[STATEMENTS].split("\n"))
    return {"statements": [{"number": number, "fair": True} for number in numbers], "objection": ""}


def _reply(voice: ScriptedSeat, said: dict[str, str]) -> str:
    if any(_last_line(voice.reply) in text or _last_line(NOTHING_NEW) in text for text in said.values()):
        return NOTHING_NEW
    other = script().voices[voice.replies_to]
    for letter, text in said.items():
        if _last_line(other.answer) in text or _last_line(other.reply) in text:
            return Template(voice.reply).substitute(other=f"Seat {letter}")
    return NOT_SHOWN


def _last_line(text: str) -> str:
    """Enough to know a speech by: it is the voice's own, and holds no letter."""
    return text.rpartition("\n")[2]


def _caveats(parts: dict[str, str], said: dict[str, str]) -> list[str]:
    caveats = []
    if any(title.startswith(("Request from", "Team reply")) for title in parts):
        caveats.append("A scripted seat cannot read your words. A real one would take them up.")
    if "How to reply" in parts and not said:
        caveats.append("A scripted seat has no fresh take, so this is its first answer again.")
    if "Objective Context" in parts or parts.get("Original Sources", "None.") != "None.":
        caveats.append("Your context and sources reached this seat, but a script cannot read them.")
    if ONLY_ENGLISH not in parts.get("Operational Constraints", ONLY_ENGLISH):
        caveats.append("The script is in English only.")
    return caveats
