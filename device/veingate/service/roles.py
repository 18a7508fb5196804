"""Who is at the other end of the control socket, as the kernel reports it."""

import grp
import os
import pwd
import socket
import struct
from collections.abc import Collection, Mapping
from contextlib import suppress

from veingate.api.call import Caller
from veingate.api.messages import Role
from veingate.errors import Forbidden


def identify(
    connection: socket.socket, groups: Mapping[Role, str], admin_uids: Collection[int]
) -> Caller:
    """Groups are looked up afresh, so leaving one takes effect in sessions that are open."""
    credentials = connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12)
    _, uid, _ = struct.unpack("iII", credentials)
    name, member_of = f"uid {uid}", []
    with suppress(KeyError):
        account = pwd.getpwuid(uid)
        name = os.fsencode(account.pw_name).decode(errors="backslashreplace")  # for the log
        member_of = os.getgrouplist(account.pw_name, account.pw_gid)
    if uid in admin_uids:
        return Caller(name, Role.ADMIN)
    for role in reversed(Role):
        with suppress(KeyError):
            if grp.getgrnam(groups[role]).gr_gid in member_of:
                return Caller(name, role)
    raise Forbidden(
        "You have no role on this door. An admin can give one, as in "
        f"`sudo adduser {name} {groups[Role.VIEWER]}`."
    )
