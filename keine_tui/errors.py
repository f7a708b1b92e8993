"""The one exception that reaches users."""


class Refusal(Exception):
    """keine will not or cannot do something. The message names the cause and the next step."""

    def __init__(self, code: str, message: str) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
