"""Jobs for real workers, which must be able to import them."""

import os
import time


def wait_for(base, upload, started, released):
    for _ in upload.read():
        pass
    started.touch()
    while not released.exists():
        time.sleep(0.01)
    return "released"


def die(base):
    os._exit(1)


def fail(base, upload):
    raise KeyError(upload.body)


def interrupt(base):
    raise KeyboardInterrupt
