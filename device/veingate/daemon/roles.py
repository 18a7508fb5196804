"""Who is at the other end of the control socket, as the kernel reports it."""

import enum
import grp
import os
import pwd
import socket
import struct
from contextlib import suppress
from typing import NamedTuple

from veingate.daemon.config import RoleSettings


class Role(enum.IntEnum):
    VIEWER = 1
    ENROLLER = 2
    ADMIN = 3


class Caller(NamedTuple):
    name: str
    role: Role | None


def identify(connection: socket.socket, groups: RoleSettings, *, simulated: bool) -> Caller:
    """Groups are looked up afresh, so leaving one takes effect in sessions that are open."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    _, uid, _ = struct.unpack("iII", credentials)
    name, member_of = f"uid {uid}", []
    with suppress(KeyError):
        account = pwd.getpwuid(uid)
        name = os.fsencode(account.pw_name).decode(errors="backslashreplace")  # for the log
        member_of = os.getgrouplist(account.pw_name, account.pw_gid)
    if uid == 0 or (simulated and uid == os.getuid()):
        return Caller(name, Role.ADMIN)
    for role in reversed(Role):
        with suppress(KeyError):
            if grp.getgrnam(getattr(groups, role.name.lower())).gr_gid in member_of:
                return Caller(name, role)
    return Caller(name, None)
