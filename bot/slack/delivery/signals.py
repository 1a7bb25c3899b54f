"""The ways in which a step of delivery ends early, other than an error from Slack."""


class NotYet(Exception):
    """The step has to wait, so a later pass takes it up."""

    def __init__(self, wait_s: float) -> None:
        self.wait_s = wait_s


class RunAgain(Exception):
    """What this pass works from is out of date, so a new pass should start at once."""


class RootGone(Exception):
    """Someone deleted the channel message that the thread hangs from."""
