"""A Python process over a board's devices, which a test works one line at a time.

The test's own process cannot see the devices: they need a preloaded library and their own /dev.
"""

import sys
from multiprocessing.connection import Connection, Pipe

PATIENCE = 60


class Interpreter:
    def __init__(self, board):
        self._connection, theirs = Pipe()
        with theirs:
            command = [sys.executable, "-P", __file__, theirs.fileno()]
            self.process = board.spawn(command, pass_fds=[theirs.fileno()])

    def run(self, statements, **names):
        """Sets these names, then runs the statements. Their exception is raised here."""
        self._ask("exec", statements, names)

    def value(self, expression, **names):
        """As `run`, but gives the expression's value."""
        return self._ask("eval", expression, names)

    def kill(self):
        self.process.kill()
        self.process.wait(PATIENCE)
        self._connection.close()

    def _ask(self, mode, source, names):
        self._connection.send((mode, source, names))
        assert self._connection.poll(PATIENCE), f"no answer to {source}"
        value, error = self._connection.recv()
        if error:
            raise error
        return value


def _serve(connection):
    scope = {}
    while True:
        mode, source, names = connection.recv()
        scope.update(names)
        try:
            connection.send((eval(compile(source, "<test>", mode), scope), None))
        except Exception as error:
            connection.send((None, error))


if __name__ == "__main__":
    _serve(Connection(int(sys.argv[1])))
