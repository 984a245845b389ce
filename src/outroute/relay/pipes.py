"""The kernel pipes through which `splice` moves a tunnel's bytes without copying them."""

import contextlib
import fcntl
import os

PIPE_BYTES = 2**20
_SPARE_PIPES = 1

Pipe = tuple[int, int]  # The ends to read and to write.


class Pipes:
    """A tunnel holds a pipe only while its reader lags, so an idle one costs two descriptors and no buffer."""

    def __init__(self) -> None:
        self._spare = [pipe] if (pipe := _new_pipe()) else []

    def take(self) -> Pipe | None:
        """An empty pipe, or None when descriptors have run out."""
        return self._spare.pop() if self._spare else _new_pipe()

    def give_back(self, pipe: Pipe, *, is_empty: bool = True) -> None:
        # Bytes left in a pipe would reach the next tunnel.
        if is_empty and len(self._spare) < _SPARE_PIPES:
            self._spare.append(pipe)
        else:
            os.close(pipe[0])
            os.close(pipe[1])


def _new_pipe() -> Pipe | None:
    try:
        pipe = os.pipe2(os.O_NONBLOCK | os.O_CLOEXEC)
    except OSError:
        return None
    # Past the user's quota, a pipe stays small.
    with contextlib.suppress(OSError):
        fcntl.fcntl(pipe[1], fcntl.F_SETPIPE_SZ, PIPE_BYTES)
    return pipe
