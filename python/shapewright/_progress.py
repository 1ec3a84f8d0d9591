"""The progress bar."""

import contextlib
import sys
import time

WIDTH = 24


class Bar:
    """Draws on standard error: if it is a terminal and the work is slow, or always if `forced`."""

    def __init__(self, forced: bool) -> None:
        try:
            terminal = sys.stderr.isatty()
        except (AttributeError, ValueError):
            terminal = False
        self._shows = forced or terminal
        self._redraws = terminal or "ipykernel" in sys.modules
        self._next = time.monotonic() + (0 if forced else 0.25)
        self._drawn = 0

    def __call__(self, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if not self._shows or (now < self._next and (self._redraws or done != total)):
            return
        self._next = now + (0.1 if self._redraws else 1)
        text = stage
        if total > 0:
            share = min(done / total, 1)
            text += f" [{'#' * int(share * WIDTH):.<{WIDTH}}] {int(share * 100):3}%"
        if self._redraws:
            self._drawn = max(self._drawn, len(text))
            self._write(f"\r{text:{self._drawn}}")
        else:
            self._write(text + "\n")

    def close(self) -> None:
        if self._drawn:
            self._write(f"\r{'':{self._drawn}}\r")

    @staticmethod
    def _write(text: str) -> None:
        # A closed standard error is no reason to lose the work.
        with contextlib.suppress(AttributeError, OSError, ValueError):
            sys.stderr.write(text)
            sys.stderr.flush()
