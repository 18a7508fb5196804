"""The errors that users see. Each message gives the cause and, where there is one, the remedy.

A client of the API gets the same class that the service raised, by way of its `code`.
"""


class VeingateError(Exception):
    """A refusal or a failure that the user can act on."""

    code = "refused"


class UnusableImage(VeingateError):
    """The image shows no finger, or shows it too poorly. The message is advice for the person."""


class NotFound(VeingateError):
    code = "not-found"


class Forbidden(VeingateError):
    """The caller's role does not allow this."""

    code = "forbidden"


class Unconfirmed(VeingateError):
    """Nothing was changed. The message is the question that the caller must agree to."""

    code = "unconfirmed"


class Busy(VeingateError):
    """The same request may work a moment later."""

    code = "busy"


class BadRequest(VeingateError):
    """The request is malformed, too large or too slow."""

    code = "bad-request"


class UnknownRequest(VeingateError):
    """This door has no handler for that kind of request."""

    code = "unknown-request"


class DiskTrouble(VeingateError):
    """The disk is full, read-only, stalled or failing. Trying again may work."""

    code = "disk-trouble"


class OutOfService(VeingateError):
    """The database cannot be used until an admin mends it."""

    code = "out-of-service"


class InternalError(VeingateError):
    """A mistake of veingate's own."""

    code = "internal-error"


def error_with_code(code: str, message: str) -> VeingateError:
    kinds = {kind.code: kind for kind in VeingateError.__subclasses__() if "code" in vars(kind)}
    return kinds.get(code, VeingateError)(message)
