"""Scripting a Host that is sloppy, and seats that answer back."""

import json

from tests.support.models import behave, honest_synthesis, is_confirmation, is_host
from tests.support.team import QUESTION

AUTO = f"--auto {QUESTION}"


def host_says(team, *ways):
    """Each way turns an honest synthesis into the Host's next reply. The last goes on for ever."""
    others = team.providers.respond

    def respond(request):
        if not is_host(request):
            return others(request)
        reply = ways[min(len(team.host_requests), len(ways)) - 1](honest_synthesis(request))
        return json.dumps(reply) if isinstance(reply, dict) else reply

    team.providers.respond = respond


def seats_reply(team, **ways):
    """How seats use their right of reply, as in `gpt=lambda request: ...`. The others confirm."""
    others = team.providers.respond

    def respond(request):
        way = ways.get(request.model.removesuffix("-seat"), behave)
        return way(request) if is_confirmation(request) else others(request)

    team.providers.respond = respond


def part(record, heading):
    """The text under one heading of a record's latest synthesis."""
    return (
        record.rpartition(f"\n### {heading}\n")[2].partition("\n#")[0]
        if f"\n### {heading}\n" in record
        else ""
    )


async def ask_about(team, files, **values):
    """Start an `--auto` roundtable from the form, with these texts as files by their names."""
    if not team.service:
        await team.start()
    await team.ann.command(team.channel, "")
    uploads = [(name, text.encode()) for name, text in files.items()]
    await team.ann.submit({"question": QUESTION, "files": uploads, "switches": ["auto"], **values})
    return await team.next_thread()


async def hold_round(thread, number, words=None):
    await (thread.fill("Interject", {"words": words}) if words else thread.fill("Response round"))
    await thread.shows(f"Round {number} is in")
