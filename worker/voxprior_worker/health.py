"""A container's health check: succeeds if this host has a warm worker that is taking work."""

import socket
import sys

from voxprior_store.settings import Settings
from voxprior_store.store import Store

if __name__ == "__main__":
    slots = Store(Settings()).claims.slots()
    sys.exit(not any(slot.startswith(f"{socket.gethostname()}/") for slot in slots))
