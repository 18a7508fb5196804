"""The requests of `veingate record`."""

from veingate.control.requests import Request


class Record(Request):
    """Streams prompts in "text" and the file's pages in "data", and gives the reader's report."""

    token: str  # by which the caller can stop it
    calibration: bool
    consent: bool


class StopRecording(Request):
    """Ends the run early. Unlike hanging up, this lets the last frames arrive."""

    token: str
