"""Replaying a file into a private folder: the pictures, and one page that holds them all."""

import base64
import json
from pathlib import Path

import cv2
import jinja2

from veingate.errors import VeingateError
from veingate.files import replacing
from veingate.replay.account import Account, give_account
from veingate.replay.recording import Recording
from veingate.replay.section import Figure

PAGE = "index.html"
SIGNATURE = b'<meta name="generator" content="veingate replay">'


def replay_into(folder: Path, path: Path, name: str) -> tuple[Account, str]:
    """Gives the account, and the flaw of a file that could be read only in part."""
    if folder.exists() and any(folder.iterdir()) and not _holds_a_replay(folder):
        raise VeingateError(f"{folder} holds other files. Name a new folder with --out.")
    with path.open("rb") as file:
        recording = Recording(file, name)
        try:
            account = give_account(recording)
        except (ValueError, LookupError, ArithmeticError, OSError, cv2.error) as error:
            raise VeingateError(
                f"{name} is damaged: its entries make no sense ({error})."
            ) from None
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    for earlier in folder.glob("stage-[0-9][0-9]-*.png"):
        earlier.unlink()
    with replacing(folder / PAGE) as file:
        file.write(_page(account, name, recording.flaw).encode())
    for number, section in enumerate([account.overview, *account.stages]):
        for figure in section.figures:
            with replacing(folder / picture_name(number, figure)) as file:
                file.write(figure.png)
    return account, recording.flaw


def picture_name(number: int, figure: Figure) -> str:
    return f"stage-{number:02}-{figure.name}.png"


def _holds_a_replay(folder: Path) -> bool:
    if not (folder / PAGE).is_file():
        return False
    with (folder / PAGE).open("rb") as file:
        return SIGNATURE in file.read(300)


def _page(account: Account, name: str, flaw: str) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("veingate.replay", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
    )
    return environment.get_template("page.html").render(
        name=name,
        flaw=flaw,
        account=account,
        settings=json.dumps(account.settings, indent=2, ensure_ascii=False),
        base64=lambda data: base64.b64encode(data).decode(),
    )
