"""Places to do the runs of an experiment: the executors `processes` and `dask`."""

from derivo import Offers, hookimpl


@hookimpl
def derivo_executors() -> Offers:
    return {"processes": f"{__name__}.processes:Processes", "dask": f"{__name__}.dask:Dask"}
