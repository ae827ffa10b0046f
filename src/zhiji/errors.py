"""What Zhiji raises on purpose. Each message names the cause and, where there is one, the remedy."""


class ZhijiError(Exception):
    """The base of every error below."""


class InvalidInputError(ZhijiError, ValueError):
    """An argument, setting or file cannot be used as given. Nothing was changed."""


class TooLargeError(InvalidInputError):
    """Input is past a stated limit."""


class NotFoundError(ZhijiError, LookupError):
    """No such fact, person or message."""


class NotLearningError(ZhijiError):
    """The person has paused learning, or has not yet given the consent that the operator requires."""


class StoreError(ZhijiError):
    """The store cannot be opened, read or written."""


class MasterKeyError(StoreError):
    """The master key is missing, malformed or not the one that sealed the store."""


class EncoderError(ZhijiError):
    """The sentence encoder cannot be fetched, loaded or reached."""


class ChatModelError(ZhijiError):
    """No chat model is configured, or it failed.

    `reason` is "unreachable", "timeout", "key_refused", "not_found", "busy", "malformed", "cut_off" or "failed".
    """

    def __init__(self, message: str, reason: str = "failed") -> None:
        super().__init__(message)
        self.reason = reason
