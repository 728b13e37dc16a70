"""The errors that voxprior raises on purpose. `code` is stable; the message is for people."""

import errno


class VoxpriorError(Exception):
    def __init__(self, code: str, detail: str) -> None:
        super().__init__(code, detail)
        self.code = code
        self.detail = detail

    def __str__(self) -> str:
        return self.detail


class InvalidInput(VoxpriorError, ValueError):
    """The audio or an option cannot be used, and trying again will not help."""


class UnreadableAudio(InvalidInput):
    """The file is not audio in a form that can be decoded."""


class LimitExceeded(InvalidInput):
    """The input is past a stated limit."""


class VoiceNotFound(InvalidInput):
    """The voice to keep does not talk."""

    score: float | None = None  # the best that any talker had


def is_disk_full(error: BaseException | None) -> bool:
    return getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
