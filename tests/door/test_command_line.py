import click
import pytest

from harness import Door
from veingate.cli.main import COMMANDS, veingate


def commands(command=veingate, path="veingate"):
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands(command.get_command(context, name), f"{path} {name}")


@pytest.fixture
def no_daemon(tmp_path):
    return Door(tmp_path / "nowhere")


def test_every_command_has_help_with_an_example():
    for path, command in commands():
        assert command.help, path
        assert path in (command.epilog or ""), path


def test_the_summaries_in_the_help_are_those_of_the_commands():
    for section in COMMANDS.values():
        for name, (_, summary) in section.items():
            assert veingate.get_command(None, name).get_short_help_str(62) == summary


def test_wrong_usage_exits_2_with_a_suggestion(no_daemon):
    assert "'status'" in no_daemon.run("stauts", status=2)
    assert "--name" in no_daemon.run("person", "add", "ana", status=2)


def test_a_daemon_that_is_down_is_reported_with_the_remedy(no_daemon):
    assert "systemctl start veingate" in no_daemon.refused("status")


def test_the_shell_completes_commands_and_ids(door):
    door.add("ana")
    assert "_VEINGATE_COMPLETE" in door.run("completion", "bash")

    def complete(line):
        words = {"COMP_WORDS": line, "COMP_CWORD": str(len(line.split()) - 1)}
        return door.run(env={**door.env, **words, "_VEINGATE_COMPLETE": "bash_complete"}).split()

    assert complete("veingate pers") == ["plain,person"]
    assert complete("veingate person suspend a") == ["plain,ana"]
