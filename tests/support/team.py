"""A team at work: the real app between the Slack stand-in, the provider stand-in and a real Redis."""

import asyncio
from contextlib import AsyncExitStack

from bot.config import Config
from bot.service import running
from bot.settings import Settings
from tests.support.clock import TeamClock
from tests.support.models import MODELS, behave, is_brief, is_confirmation, is_host, is_inquiry

QUESTION = "Should we move billing to Postgres?"
PATIENCE_S = 60
WIRES = {"Claude": "anthropic", "GPT": "openai", "Gemini": "gemini", "Host": "openai"}


class Thread:
    """One roundtable, as its channel sees it."""

    def __init__(self, team, root):
        self.team = team
        self.root = root

    @property
    def messages(self):
        return self.root.channel.thread(self.root.ts)

    @property
    def shown(self):
        return "\n".join(message.shown for message in self.messages)

    @property
    def files(self):
        return [file for message in self.messages for file in message.files]

    @property
    def syntheses(self):
        return [message for message in self.messages if "synthesis for" in message.shown]

    @property
    def confirming(self):
        """Whether a synthesis still waits for the seats' replies, after which the controls are renewed."""
        return any("the seats are confirming" in message.shown for message in self.messages)

    def by(self, sender):
        return [message for message in self.messages if message.sender == sender]

    async def offers(self, label):
        """The thread's controls, once they are the bot's last message and hold this button or menu entry.

        A confirmed synthesis is amended after its new controls are posted, so this also waits for that.
        """

        def controls():
            last = [each for each in self.messages if each.user == self.team.slack.bot_user_id][-1]
            return label in last.actions and not self.confirming and last

        return await self.team.until(controls)

    async def press(self, label, person=None):
        """Take an action of the controls, and wait for them to be retired unless it opened a form."""
        controls, person = await self.offers(label), person or self.team.ann
        told = len(person.ephemerals)
        await person.click(controls, label)
        await self.team.until(lambda: controls.deleted or person.modal or person.ephemerals[told:])

    async def fill(self, label, values=None, person=None):
        """Press a button, and submit the form that it opens."""
        controls, person = await self.offers(label), person or self.team.ann
        await person.click(controls, label)
        await person.submit(values)
        assert person.modal is None, person.modal

    async def delete(self, person=None):
        """Choose Delete and confirm it. Returns the dialog, which goes on to say how it went."""
        controls, person = await self.offers("Delete"), person or self.team.ann
        await person.click(controls, "Delete")
        dialog = await self.team.until(lambda: person.modal)
        await person.click(dialog, "Delete")
        return dialog

    async def shows(self, text):
        return await self.team.until(lambda: [each for each in self.messages if text in each.shown][-1])

    async def concluded(self):
        """Wait for the synthesis and all that follows it. Returns the record's text."""
        await self.offers("Delete")
        return await self.record()

    async def record(self, holding=""):
        def final_record():
            files = [file for file in self.files if file.name.endswith(".md")]
            return len(files) == 1 and holding in files[0].text and not self.confirming and files[0].text

        return await self.team.until(final_record)


class Team:
    """Ann and Bob in #eng, with seats @Claude, @GPT and @Gemini. Nothing runs until `start`."""

    def __init__(self, slack, providers, redis_url, data_dir):
        self.slack, self.providers, self.clock = slack, providers, TeamClock(self)
        self.redis_url, self.data_dir = redis_url, data_dir
        self.ann = slack.add_user("Ann", tz="Asia/Tokyo")
        self.bob = slack.add_user("Bob")
        self.channel = slack.add_channel("eng", members=[self.ann, self.bob], bot=True)
        self.environ = {"STAND_IN_KEY": providers.key}
        self.service = None
        self.engines = []  # One for each replica that is running.
        self._replicas = []
        providers.respond = behave

    @property
    def engine(self):
        return self.service.engine

    @property
    def seat_requests(self):
        """The calls for the seats' turns."""
        others = (is_host, is_brief, is_confirmation, is_inquiry)
        return [each for each in self.providers.requests if not any(is_other(each) for is_other in others)]

    @property
    def confirmation_requests(self):
        return [each for each in self.providers.requests if is_confirmation(each)]

    @property
    def inquiry_requests(self):
        return [each for each in self.providers.requests if is_inquiry(each)]

    @property
    def host_requests(self):
        return [each for each in self.providers.requests if is_host(each)]

    def model(self, label):
        wire = WIRES[label]
        return {
            "model": f"{wire}/{MODELS[label]}",
            "api_base": self.providers.base(wire),
            "api_key_env": "STAND_IN_KEY",
        }

    def seat(self, label, **more):
        return {"label": label, **self.model(label), **more}

    def config(self, **sections):
        usual = {
            "host": self.model("Host"),
            "seats": [self.seat(label) for label in ("Claude", "GPT", "Gemini")],
        }
        return Config.model_validate(usual | sections)

    async def start(self, *, http=False, listens=True, **sections):
        """Start a replica. `sections` replace those of the usual config, as `limits={...}` does."""
        settings = Settings(
            slack_bot_token=self.slack.bot_token,
            slack_app_token=None if http else self.slack.app_token,
            slack_signing_secret=self.slack.signing_secret if http else None,
            slack_api_url=self.slack.api_url,
            redis_url=self.redis_url,
            ROUNDTABLE_DATA_DIR=self.data_dir,
            port=0,
        )
        config = self.config(**{"server": {"bind": "127.0.0.1"}} | sections)
        ready, stop = asyncio.Future(), asyncio.Event()

        async def replica():  # A task of its own, since a context must be left by the task that entered it.
            async with AsyncExitStack() as stack:
                context = running(
                    settings, config, self.environ, listens=listens, allow_memory=True, grace_s=0
                )
                ready.set_result(await stack.enter_async_context(context))
                await stop.wait()

        sockets = len(self.slack.link.sockets)
        task = asyncio.create_task(replica())
        await asyncio.wait([task, ready], return_when=asyncio.FIRST_COMPLETED)
        if task.done():
            task.result()
        self._replicas.append((task, stop))
        self.service = ready.result()
        self.engines.append(self.engine)
        if http:
            self.slack.deliver_over_http(f"{self.service.address}/slack/events")
        elif listens:
            await self.slack.connected(sockets + 1)
        return self.service

    async def stop(self):
        replicas, self._replicas, self.engines = self._replicas, [], []
        for _, stop in replicas:
            stop.set()
        await asyncio.gather(*(task for task, _ in replicas))
        await self.until(lambda: not self.slack.link.sockets)

    async def until(self, predicate, timeout=PATIENCE_S):
        """Wait for the predicate's first truthy value. An `IndexError` from it means "not yet"."""
        with self.clock.skipping_waits():
            return await self.slack.until(predicate, timeout)

    async def idle(self):
        """Wait until no work is pending. A model that is held keeps its job pending."""
        async with asyncio.timeout(PATIENCE_S):
            await self.clock.idle()

    async def ask(self, text=QUESTION, *, person=None, channel=None):
        """Type the slash command, starting the app with the usual config if it is not running."""
        if not self._replicas:
            await self.start()
        channel = channel or self.channel
        before = len(channel.messages)
        await (person or self.ann).command(channel, text)
        return await self.next_thread(channel, before)

    async def next_thread(self, channel=None, number=0):
        return Thread(self, await self.until(lambda: (channel or self.channel).messages[number]))

    async def told(self, text, person=None):
        """The private note to this person that holds this text."""
        return await self.until(
            lambda: [each for each in (person or self.ann).ephemerals if text in each.shown][-1]
        )

    async def stored(self, thread):
        return await self.engine.get(thread.root.metadata["event_payload"]["id"])

    async def settled(self, thread):
        """The stored roundtable, once it has looked for related decisions."""

        async def looked():
            table = await self.stored(thread)
            return not table.seeks_related and table

        return await eventually(looked)

    def hold(self, model):
        """Keep a model thinking until the returned event is set. It still confirms a synthesis at once."""
        release, respond = asyncio.Event(), self.providers.respond

        async def held(request):
            if request.model == model and not is_confirmation(request):
                await release.wait()
            reply = respond(request)
            return await reply if asyncio.iscoroutine(reply) else reply

        self.providers.respond = held
        return release

    async def ring_timers(self):
        """Let the app finish its work, and move the clock to its next deadline or reminder."""
        await self.idle()
        await self.clock.move_to_next_timer()

    async def forgotten(self, but=()):
        """Wait until Redis holds no roundtable but these."""

        async def gone():
            return await self.engine.store.ids() == list(but)

        await eventually(gone)

    async def dump(self):
        """Every hash that Redis holds, which is where any text would be."""
        redis = self.engine.store.redis
        return str([await redis.hgetall(key) async for key in redis.scan_iter(_type="hash")])


async def eventually(look):
    async with asyncio.timeout(PATIENCE_S):
        while not (found := await look()):  # noqa: ASYNC110
            await asyncio.sleep(0.02)
    return found
