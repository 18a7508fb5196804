import io
import zipfile
from contextlib import suppress
from datetime import date

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import Door
from veingate.errors import VeingateError
from veingate.stafflist import workbook as workbook_reader
from veingate.stafflist.choices import Choices
from veingate.stafflist.rows import read_staff_list

CLEAN = 'id,name,valid_until\n007,José García,2030-12-31\n42,"O’Brien, Seán",\n'
PEOPLE = [("007", "José García", "2030-12-31"), ("42", "O’Brien, Seán", None)]


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
        for (cell,) in sheet.iter_rows(max_col=1):
            cell.number_format = "000" if cell.value == 7 else "General"
    book.save(file := io.BytesIO())
    return file.getvalue()


ROWS = [["ID", "Name", "End date"], [7, "José García", date(2030, 12, 31)], [42, "O’Brien, Seán"]]
SAME = {
    "clean": CLEAN.encode(),
    "Excel's CSV UTF-8": CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
    "Excel's plain CSV": CLEAN.encode("cp1252"),
    "UTF-16": "ID\tNAME\tValid Until\n007\tJosé García\t31 Dec 2030\n42\tO’Brien, Seán\n".encode(
        "utf-16"
    ),
    "a report": (
        "sep=;\nStaff, by number;;\n\n Employee No. ;Full name;E-mail;Valid until (d.m.y)\n"
        '="007"; José  García ;jg@example.org;31.12.2030\n;;;\n42;O’Brien, Seán;so@example.org;\n\n'
    ).encode(),
    "split names": (
        "Surname|First name|Staff ID|Expires\nGarcía|Jose\u0301|007|12/31/2030\nSeán|O’Brien,|42|"
    ).encode(),
    "a database's export": CLEAN.replace("-31", "-31 00:00:00").encode(),
    "German": (
        "Personalnummer;Vorname;Nachname;Until\n007;José;García;31. Dez. 2030\n42;O’Brien,;Seán;"
    ).encode(),
    "xlsx": workbook([["Notes"]], [["Staff list"], [], *ROWS]),
}


@pytest.fixture(scope="module")
def shared_door(tmp_path_factory):
    door = Door(tmp_path_factory.mktemp("import") / "door").start()
    door.run("group", "set", "staff", "--schedule", "always")
    yield door
    door.stop()


def import_file(door, content, *words, status=0):
    path = door.folder.with_name("staff")
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return door.run("person", "import", path, *words, status=status)


def listed(door):
    return [(one["id"], one["name"], one["valid_until"]) for one in door.json("person", "list")]


@pytest.mark.parametrize("form", SAME)
def test_a_file_as_it_is_really_saved_gives_the_same_people(shared_door, form):
    assert "pdated" not in import_file(shared_door, SAME[form], "--group", "staff")
    assert listed(shared_door) == PEOPLE


def bomb():
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", bytes(101 * 2**20))
    return file.getvalue()


def stuffed(before, filling):
    source = zipfile.ZipFile(io.BytesIO(workbook(ROWS)))
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name in source.namelist():
            archive.writestr(name, source.read(name).replace(before, filling + before, 1))
    return file.getvalue()


BAD = {
    "no group: 1. Give --group GROUP": "id,name,group\n1,A,\n",
    "Did you mean 'staff'": "id,name,group\n1,A,staf\n",
    "--dates dmy": "id,name,valid until\n1,A,01/02/2030\n2,B,25/12/2030\n",
    "--dates excel": "id,name,valid until\n1,A,46419\n",
    "row 3: The ID is blank": "id,name,card\n1,A,5\n,,-\n",
    "on row 2 too": "id,name\na,A\nA,B\n",
    "more cells than the header": "id,name\n1,Silva, Ana\n",
    "quotation mark": 'id,name\n1,"Ana\n2,Ben\n',
    "into 1.23457E+15": "id,name\n1.23457E+15,A\n",
    "meant as 'valid until'": "id,name,vaild until\n1,A,2020-01-01\n",
    "limit of 256 columns": workbook([[*ROWS[0], *[None] * 300, "Status"]]),
    "mean the same": "id,name,start date,from\n1,A,,\n",
    "row 3: Card 5": "id,name,card\n1,A,5\n2,B,5\n",
    "--encoding": "id,name\n1,Иван Петров\n".encode("cp1251"),
    "no header row": "1,Ana\n2,Ben\n",
    "headings seem to be 'Nr', 'Wer'": "Staff\nNr;Wer\n1;Ana\n",
    "looks like a total": "id;name\n1;Ana\nTotal;1\n",
    "section of leavers": "id,name\n1,Ana\nLeavers,\n2,Ben\n",
    "'Ann Lee (LEFT)' marks a leaver": "id,name\n1,Ann Lee (LEFT)\n2,Jo Leaver\n",
    "'ZZ_TERMINATED Bob Ray' marks": "id,name\n1,ZZ_TERMINATED Bob Ray\n",
    "gives an end, but no column": "Visitors: valid until 2027-01-05 17:00\nid,name\n1,A\n",
    "'Valid until (UTC)' meant as": "id,name,Valid until (UTC)\n1,A,2027-01-05 17:00\n",
    "'Card (blocked)' looks like": "id,name,Card (blocked)\n1,A,5\n",
    "has two times": "id,name,valid until\n1,A,2027-01-05 9am-5pm\n",
    "must be xlsx or CSV": "",
    "lists nobody": "id,name\n",
    "--sheet": workbook(ROWS, ROWS),
    "NOT-CALCULATED": workbook([ROWS[0], [1, "A", "=TODAY()"]]),
    "not a whole xlsx": SAME["xlsx"][:-99],
    "unpacks to over": bomb,
    "needs over 320 MB of memory": lambda: stuffed(b"</v>", "😀".encode() + b"0" * 80 * 2**20),
    "200,000 rows": lambda: stuffed(b"</sheetData>", b"<row/>" * 200_000),
    "limit of 20 MB": lambda: bytes(21 * 2**20),
    "limit of 50,000 people": lambda: "id,name\n" + "1,A\n" * 50_001,
}


@pytest.mark.parametrize("cause", BAD)
def test_a_doubtful_file_is_refused_with_its_cause(shared_door, cause):
    before, content = shared_door.status()["people"], BAD[cause]
    assert cause in import_file(shared_door, content() if callable(content) else content, status=1)
    assert shared_door.status()["people"] == before


def test_a_workbook_that_takes_too_long_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(workbook_reader, "MAX_SECONDS", 0.2)
    (path := tmp_path / "staff").write_bytes(stuffed(b"</cellXfs>", b"<xf/>" * 10**6))
    with pytest.raises(VeingateError, match=r"limit of 0\.2 seconds"):
        read_staff_list(path, Choices())


def test_a_row_of_no_height_is_hidden(tmp_path):
    (path := tmp_path / "staff").write_bytes(stuffed(b'r="3">', b'ht="0" '))
    assert [row.number for row in read_staff_list(path, Choices(hidden_rows="skip")).rows] == [2]


def test_an_import_is_whole_repeatable_and_can_suspend_leavers(door):
    error = import_file(door, "id,name\n1,Ana\n2,\n3,Cy\n,Di\n", status=1)
    assert "row 3: The name is blank" in error
    assert "row 5: The ID is blank" in error
    staff = "id,name\n01,Иван\n02,山田太郎\n"
    assert "Would add (2)" in import_file(door, staff, "--dry-run")
    assert listed(door) == []

    import_file(door, staff)
    door.enrol("02", 1)
    events = door.events()
    assert "2 unchanged" in import_file(door, staff)
    assert door.events() == events
    assert "leading zeros" in import_file(door, "id,name\n1,Иван\n", status=1)

    remaining = "id,name,until\n01,Иван,01/02/2030\n".encode("cp1251")
    words = ["--suspend-missing", "--dates", "dmy", "--encoding", "cp1251"]
    assert "Suspend 1 person: 02?" in import_file(door, remaining, *words, status=1)
    import_file(door, remaining, *words, "--yes")
    assert listed(door)[0] == ("01", "Иван", "2030-02-01")
    assert door.present(1)["reason"] == "suspended"
    assert "staying suspended (1): 02" in import_file(door, staff)


def test_an_update_shows_each_change_and_never_widens_access_by_accident(door):
    import_file(door, "id,name,valid until\nE1,Ana,2020-01-31\n")
    assert "1 unchanged" in import_file(door, "id,name,valid until\nE1\u200b,Ana\n")
    said = import_file(door, "id,name,valid until\nE1,Ana,\n", "--widen", "--dry-run")
    assert "Would update (1):\n  E1: valid_until 2020-01-31 -> -" in said

    book = openpyxl.Workbook()
    for row in (["id", "name", "contract end"], ["E1", "Ana", date(2021, 1, 31)], [2, "Bo"]):
        book.active.append(row)
    book.active.merge_cells("C2:C3")
    book.active["A3"].number_format = '"E"000'
    book.save(file := io.BytesIO())
    import_file(door, file.getvalue(), "--widen")
    assert listed(door) == [("E002", "Bo", "2021-01-31"), ("E1", "Ana", "2021-01-31")]


@given(st.sampled_from(list(SAME.values())), st.integers(0, 6000), st.binary(max_size=4))
def test_any_damage_to_a_file_is_read_or_clearly_refused(tmp_path, whole, place, junk):
    path, place = tmp_path / "staff", place % len(whole)
    path.write_bytes(whole[:place] + junk + whole[place + 1 :])
    with suppress(VeingateError):
        assert all(row.number > 1 for row in read_staff_list(path, Choices()).rows)
