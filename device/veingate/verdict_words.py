"""A placement's verdict in words, for `veingate record` and `veingate replay`."""


def describe_verdict(outcome: str, live: bool, advice: str) -> str:
    if outcome == "unusable":
        return f"The reader could not use this placement. {advice}"
    known = "recognised an enrolled finger" if outcome == "match" else "did not know this finger"
    return f"The reader {known}, which {'passed' if live else 'failed'} the light challenge."
