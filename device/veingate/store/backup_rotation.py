"""Where a new backup goes. It never displaces one that holds something which it lacks."""

from pathlib import Path

from veingate.access.origin import Origin
from veingate.errors import VeingateError
from veingate.store.backup_file import BackupFile, is_backup
from veingate.store.snapshot import Reading


def previous_of(path: Path) -> Path:
    return Path(f"{path}.previous")


def incomplete_of(path: Path) -> Path:
    return Path(f"{path}.incomplete")


def holds_backup(path: Path) -> bool:
    return path.is_file() and is_backup(path)


def reason_to_keep(path: Path, passphrase: str, *, is_whole: bool, new: Origin) -> str | None:
    """Why the backups at `path` must stay as they are. The keywords describe the new one."""
    old = next(filter(holds_backup, (path, previous_of(path))), None)
    if old is None:
        return None
    if not is_whole:
        return f"{old} may hold the samples that are now damaged or lost"
    try:
        origin = Reading(BackupFile(old, lambda: passphrase)).origin()
    except VeingateError:
        return f"{old} has another passphrase or is damaged, so what it holds is not known"
    lineage = new.lineage()
    if origin.log not in lineage:
        return f"{old} is from another door, or from before this one was wiped or lost its data"
    if origin.last > lineage[origin.log]:
        return f"{old} is newer than the backup that this door was restored from"
    if any(run.log == origin.log and run.first <= origin.last <= run.last for run in new.undone):
        return f"{old} is newer than a backup that was restored here, or from before another door's"
    return None


def make_way(path: Path) -> None:
    """Moves the backup at `path` aside, just before the new one takes its place."""
    if previous_of(path).exists() and not holds_backup(previous_of(path)):
        raise VeingateError(f"{previous_of(path)} is in the way, and is no backup. Move it.")
    path.resolve().replace(previous_of(path))
