"""Failures, as the user sees them."""


def pointer(place: str | int) -> str:
    """The JSON Pointer of a place that is written as `rules.0.port`, or as a pointer already."""
    text = str(place)
    if not text or text.startswith("/"):
        return text
    return "".join(token(step) for step in text.split("."))


def token(step: str | int) -> str:
    return "/" + str(step).replace("~", "~0").replace("/", "~1")


class Error(Exception):
    """A failure that the user can act on, shown without a traceback.

    `at` is the attribute to point at, such as `"rules.0.port"`, or the position of a function's argument.
    `refused` says that the API definitely refused, so that this call made and changed nothing.
    """

    def __init__(self, message: str, *, at: str | int | None = None, refused: bool = False) -> None:
        super().__init__(message)
        self.refused = refused
        self.path = None if at is None else pointer(at)


class Misfit(Exception):
    """A value that does not fit its type. It gathers its path on the way out."""

    path = ""

    def within(self, place: str) -> "Misfit":
        self.path = place + self.path
        return self

    def about(self, subject: str, at: str | None = None) -> Error:
        return Error(f"`{self.path[1:]}` in {subject} {self}" if self.path else f"{subject} {self}", at=at)


class NoReply(ConnectionError):
    """The host's failure as an HTTP client gets it, to turn into an exception of its own."""
