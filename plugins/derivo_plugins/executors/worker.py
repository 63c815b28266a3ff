"""A local worker: tasks come on standard input, and replies go to standard output."""

import os
import pickle
import queue
import signal
import sys
import threading
import time
import traceback
from contextlib import suppress
from typing import IO, Any

LINGER_SECONDS = 1.0


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    # SLURM signals every process of a job. The coordinator passes that on as one SIGINT.
    signal.signal(signal.SIGTERM, lambda *_: None)
    os.register_at_fork(after_in_child=lambda: signal.signal(signal.SIGTERM, signal.SIG_DFL))
    requests, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A fitness function that prints or reads must not touch the two channels.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr

    def send(kind: str, content: Any) -> None:
        replies.write(pickle.dumps((kind, content)))
        replies.flush()

    with suppress(BrokenPipeError, EOFError, KeyboardInterrupt):
        try:
            _serve(requests, send)
        except (BrokenPipeError, EOFError):
            raise
        except Exception:
            send("error", traceback.format_exc())


def _serve(requests: IO[bytes], send: Any) -> None:
    from derivo.experiments import Payload

    greeting = pickle.load(requests)
    inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
    busy = threading.Event()
    threading.Thread(target=_listen, args=(requests, inbox, busy), daemon=True).start()
    state = Payload.open(*greeting)
    state.report = lambda progress: send("progress", progress)
    while (task := inbox.get()) is not None:
        busy.set()
        signal.signal(signal.SIGINT, signal.default_int_handler)
        reply = task(state)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        busy.clear()
        send("reply", reply)
    state.close()


def _listen(requests: IO[bytes], inbox: "queue.SimpleQueue[Any]", busy: threading.Event) -> None:
    """Ends the process once the coordinator has gone, even in the middle of a run."""
    with suppress(EOFError, pickle.UnpicklingError):
        while True:
            inbox.put(pickle.load(requests))
    inbox.put(None)
    if busy.is_set():
        signal.raise_signal(signal.SIGINT)  # lets a problem end the programs that it started
    time.sleep(LINGER_SECONDS)
    os._exit(1)


if __name__ == "__main__":
    main()
