"""Every Redis key that Roundtable writes, apart from the job queue's own."""

# These two belong to the whole server, whose append-only file all workspaces share.
ERASED = "roundtable:erased"  # String: it gets a new value whenever someone's words are erased.
EXPIRING = "roundtable:expiring"  # Sorted set: the memos that hold someone's words, by when they expire.


class Keys:
    """Builds the name of each Redis key. The names are stored, so they must not change."""

    def __init__(self, workspace: str) -> None:
        self.workspace = workspace
        self.prefix = f"roundtable:{workspace}"
        # Hash: the requests from Slack that were acknowledged, and are still being dealt with.
        self.intake = f"{self.prefix}:intake"
        # Sorted set: the roundtables that have pending jobs or messages, by when to look at each again.
        self.due = f"{self.prefix}:due"
        # Sorted set: every roundtable, by its last activity, or by a revisit that is still to come.
        self.active = f"{self.prefix}:active"
        # Hash: millionths of a dollar, by UTC day and by month.
        self.spend = f"{self.prefix}:spend"
        # Hash: the millionths of a dollar that each call under way has reserved, and each roundtable for calls to come.
        self.reserved = f"{self.prefix}:reserved"
        # Sorted set: the roundtables and calls that have a reservation, by when it lapses.
        self.reserved_until = f"{self.prefix}:reserved-until"
        # Sorted set: the ids of the roundtables that the retention period has removed, by when.
        self.expired = f"{self.prefix}:expired"
        # A key that never exists. See `EVEN_IF_FULL`.
        self.nothing = f"{self.prefix}:nothing"
        # Sorted set: every roundtable, by the version of the index that last wrote its entry.
        self.indexed = f"{self.prefix}:indexed"
        # Sorted set: every channel that has had a roundtable.
        self.channels = f"{self.prefix}:channels"
        # Sorted set: the channels that Slack has shown as private, or has hidden, by when it last did.
        self.seen_private = f"{self.prefix}:seen-private"
        # Channel: the name of a guest seat whose inbox may hold something new.
        self.inbox_channel = f"{self.prefix}:bell"
        # Sorted set: the calls that Slack has asked us to pause, by when each pause ends.
        self.pauses = f"{self.prefix}:pauses"

    def of_client(self, client_id: str) -> "Keys":
        """The keys of one client's own ledger, which has the same layout as the workspace's."""
        return Keys(f"{self.workspace}:{client_id}")

    def table(self, table_id: str) -> str:
        """Hash: `format`, `version`, `state`, and a `text:` field for each long text."""
        return f"{self.prefix}:table:{table_id}"

    def receipts(self, table_id: str) -> str:
        """Hash: what has been sent for a roundtable, by message key."""
        return f"{self.prefix}:sent:{table_id}"

    def lease(self, table_id: str) -> str:
        """String: the token of the process that is delivering a roundtable."""
        return f"{self.prefix}:lease:{table_id}"

    def agent_claim(self, table_id: str) -> str:
        """String: the token of the `roundtable mcp` process that works on a roundtable."""
        return self.memo(f"agent:{table_id}")

    def request_claim(self, name: str) -> str:
        """String: the token of the process that is dealing with a request from Slack."""
        return self.memo(f"attended:{name}")

    def spend_items(self, month: str) -> str:
        """Hash: a month's counters, named as in `micros:channel:C012`, `estimated:seat:GPT` or `unpriced:day:2027-01-31`."""
        return f"{self.prefix}:spend-items:{month}"

    def channel_settings(self, channel_id: str) -> str:
        """Hash: `version`, the `settings` that an admin has made for one channel, and its `alias:` fields."""
        return f"{self.prefix}:settings:{channel_id}"

    def index(self, channel_id: str) -> str:
        """Hash: the summary index's entries for one channel, by roundtable."""
        return f"{self.prefix}:index:{channel_id}"

    def search(self, channel_id: str) -> str:
        """Hash: the search index's entries for one channel, or for the terminal, by roundtable."""
        return f"{self.prefix}:search:{channel_id}"

    def quoted_in(self, table_id: str) -> str:
        """Sorted set: the roundtables that show this one's decision, as related, superseded or superseding."""
        return f"{self.prefix}:suggested-in:{table_id}"

    def inbox(self, seat: str) -> str:
        """Sorted set: the turns that wait for a guest, by when each began."""
        return f"{self.prefix}:inbox:{seat.lower()}"

    def guest_lease(self, ticket: str) -> str:
        """String: while it exists, a guest's waiting turn is not handed out again."""
        return self.memo(f"leased:{ticket}")

    def cursors(self, seat: str) -> str:
        """Hash: how many of the group's messages a guest has read, by waiting turn."""
        return f"{self.prefix}:cursors:{seat.lower()}"

    def window(self, name: str) -> str:
        """Sorted set: recent events of one kind, by time."""
        return f"{self.prefix}:window:{name}"

    def memo(self, name: str) -> str:
        """String: something that expires."""
        return f"{self.prefix}:memo:{name}"
