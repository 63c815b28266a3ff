"""A Dask scheduler, or given its address a worker, on 127.0.0.1 only. Prints its address."""

import asyncio
import sys

HOST = "127.0.0.1"


def only_loopback(event, arguments):
    if event in ("socket.bind", "socket.connect") and arguments[1][0] != HOST:
        raise PermissionError(f"a test's node must stay on {HOST}, not {arguments[1]}")


async def serve(scheduler=None, threads=1):
    from distributed import Scheduler, Worker

    local = {"host": HOST, "port": 0, "dashboard": False, "dashboard_address": f"{HOST}:0"}
    async with (
        Worker(scheduler, nthreads=int(threads), **local)
        if scheduler
        else Scheduler(**local) as node
    ):
        print(node.address, flush=True)
        await asyncio.to_thread(sys.stdin.read)


if __name__ == "__main__":
    sys.addaudithook(only_loopback)
    asyncio.run(serve(*sys.argv[1:]))
