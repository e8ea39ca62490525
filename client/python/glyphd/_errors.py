"""What a call can raise, besides ValueError and TypeError for its arguments."""


class Error(Exception):
    """A command failed. Except for OutcomeUnknownError, it had no effect. `kind` is the daemon's word for why."""

    def __init__(self, kind: str, message: str) -> None:
        super().__init__(kind, message)
        self.kind = kind
        self.message = message

    def __str__(self) -> str:
        return f"{self.kind} {self.message}"


class NoLibraryError(Error):
    """No library has that name."""


class ChangedError(Error):
    """The library does not have the fingerprint asked for."""


class AccessError(Error):
    """The password is missing, wrong or not enough, or the daemon is read-only."""


class StorageError(Error):
    """The disk is full, or the library is damaged."""


class LimitError(Error):
    """The command or its reply is too large."""


class BusyError(Error):
    """The daemon was still overloaded or shutting down when the retries ran out."""


class UnreachableError(Error):
    """The daemon could not be reached, or did not answer a question."""


class OutcomeUnknownError(Error):
    """A change was sent and no reply came: it took effect wholly or not at all. Look before sending it again."""


_BY_KIND: dict[str, type[Error]] = {
    "NOLIBRARY": NoLibraryError,
    "CHANGED": ChangedError,
    "NOAUTH": AccessError,
    "WRONGPASS": AccessError,
    "NOPERM": AccessError,
    "READONLY": AccessError,
    "STORAGE": StorageError,
    "LIMIT": LimitError,
    "BUSY": BusyError,
    "SHUTDOWN": BusyError,
}


def from_reply(kind: str, text: str) -> Error:
    return _BY_KIND.get(kind, Error)(kind, text.removeprefix(f"{kind} "))
