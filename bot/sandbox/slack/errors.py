"""The ways in which the stand-in says no."""


class SlackError(Exception):
    """An error that a correct app can meet, such as a channel that it cannot see."""

    def __init__(self, code: str, detail: str = "") -> None:
        super().__init__(f"{code}: {detail}" if detail else code)
        self.code = code
        self.detail = detail


class Rejection(SlackError):
    """The app broke one of Slack's limits, which a correct app never does."""


class CannotDo(Exception):
    """Slack's client would not let a person do this: no such button, or a required field left empty."""

    def __init__(self, message: str, block_id: str | None = None) -> None:
        super().__init__(message)
        self.block_id = block_id
