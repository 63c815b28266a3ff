"""The problem `string-match`: the smallest on which to watch a method work."""

from derivo import Offers, hookimpl


@hookimpl
def derivo_problems() -> Offers:
    return {"string-match": f"{__name__}.matching:StringMatch"}
