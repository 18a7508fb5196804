"""Making a door's MQTT link less patient, so that tests need not wait out its real delays."""


def shorten(door, seconds):
    """Call this before the door starts. Each key names a module of the link and its constant."""
    folder = door.folder.with_name(f"{door.folder.name}-delays")
    folder.mkdir()
    lines = ["from veingate.links.mqtt import link, remote"]
    lines += [f"{name} = {value}" for name, value in seconds.items()]
    (folder / "sitecustomize.py").write_text("\n".join(lines))
    door.env["PYTHONPATH"] = str(folder)
