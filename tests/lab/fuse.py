"""A FUSE file system with no files, which can be made slow, or to hang as one whose server has gone does."""

import contextlib
import errno
import os
import select
import struct
import subprocess
import threading
import time

import pytest

_LOOKUP, _GETATTR, _STATFS, _INIT = 1, 3, 17, 26
_NEED_NO_ANSWER = (2, 36, 42)  # FORGET, INTERRUPT, BATCH_FORGET


class Fuse:
    """Use it in a `with` block. The host sees it at `point`."""

    def __init__(self, host, point):
        if not os.path.exists("/dev/fuse"):
            pytest.skip("needs /dev/fuse")
        self.hangs = False
        self.delay = 0  # seconds, for looking a name up
        self._closing = False
        self._device = os.open("/dev/fuse", os.O_RDWR | os.O_NONBLOCK)
        options = f"fd={self._device},rootmode=40000,user_id=0,group_id=0,allow_other"
        mount = f"mkdir -p {point} && mount -i -t fuse -o {options} lab {point}"
        subprocess.run(host.argv(mount), pass_fds=[self._device], env=host.env, check=True)
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.close()

    def close(self):
        """As when the daemon dies: all who wait, and all who come later, get an error."""
        if not self._closing:
            self._closing = True
            self._thread.join()
            os.close(self._device)

    def _serve(self):
        while not self._closing:
            if select.select([self._device], [], [], 0.05)[0]:
                with contextlib.suppress(OSError):
                    kind, unique = struct.unpack_from("=4xIQ", os.read(self._device, 1 << 20))
                    # A request that was taken and is never answered leaves its caller beyond even SIGKILL.
                    if kind == _INIT or not (self.hangs or kind in _NEED_NO_ANSWER):
                        self._answer(kind, unique)

    def _answer(self, kind, unique):
        time.sleep(self.delay * (kind == _LOOKUP))
        body = {
            _INIT: struct.pack("=4I2HI40x", 7, 31, 0, 0, 0, 0, 4096),
            _STATFS: struct.pack("=5Q3I28x", 2560, 1280, 1280, 100, 50, 4096, 255, 4096),
            _GETATTR: struct.pack("=16xQ52xII20x", 1, 0o40755, 2),
        }.get(kind, b"")
        os.write(self._device, struct.pack("=IiQ", 16 + len(body), 0 if body else -errno.ENOENT, unique) + body)
