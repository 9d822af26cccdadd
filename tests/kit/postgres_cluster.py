"""A private PostgreSQL cluster on a loopback port, for tests and benchmarks."""

import os
import shutil
import signal
import subprocess
import tempfile
import time
from pathlib import Path

import psycopg

from loopback import free_port


def programs():
    """The folder of the server's programs, or None. Debian keeps them off PATH."""
    debian = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(debian, key=lambda path: float(path.parts[-3]), default=None)
    initdb = newest or shutil.which("initdb")
    return Path(initdb).resolve().parent if initdb and os.name == "posix" else None


class Cluster:
    """Made and started on entry; stopped and deleted on exit."""

    def __enter__(self):
        self.port = free_port()
        self.password = os.urandom(9).hex()
        self._home = Path(tempfile.mkdtemp(prefix="counterfoil-postgres-"))
        self._server = None
        try:
            self._create()
            self.start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.stop()
        shutil.rmtree(self._home)

    def url(self, ledger=None, *, user="admin", password=None, database="postgres", port=None):
        login = f"{user}:{password or self.password}"
        query = f"?ledger={ledger}" if ledger else ""
        return f"postgresql://{login}@127.0.0.1:{port or self.port}/{database}{query}"

    def connect(self, **where):
        return psycopg.connect(self.url(**where), autocommit=True)

    def sql(self, statement, parameters=None, **where):
        with self.connect(**where) as connection:
            cursor = connection.execute(statement, parameters)
            return cursor.fetchall() if cursor.description else None

    def start(self):
        options = [f"-p{self.port}", "-h127.0.0.1", "--unix_socket_directories="]
        with open(self._home / "log", "ab") as log:
            self._server = self._spawn("postgres", "-Ddata", *options, stdout=log, stderr=log)
        deadline = time.monotonic() + 60
        while self._server.poll() is None and time.monotonic() < deadline:
            try:
                return self.connect().close()
            except psycopg.OperationalError:
                time.sleep(0.02)
        raise RuntimeError(f"PostgreSQL did not start:\n{(self._home / 'log').read_text()[-2000:]}")

    def stop(self, *, cleanly=False):
        """An unclean stop drops what the server holds in memory, so the next start recovers."""
        if self._server:
            self._server.send_signal(signal.SIGINT if cleanly else signal.SIGQUIT)
            self._server.wait()
            self._server = None

    def _create(self):
        (self._home / "password").write_text(self.password)
        if os.geteuid() == 0:
            for path in self._home, self._home / "password":
                shutil.chown(path, "postgres")
        options = ["-Uadmin", "-Ascram-sha-256", "--pwfile=password", "-EUTF8", "--no-locale", "-N"]
        if self._spawn("initdb", "-Ddata", *options, stdout=subprocess.DEVNULL).wait():
            raise RuntimeError("initdb failed")

    def _spawn(self, program, *arguments, **streams):
        # PostgreSQL refuses to run as root.
        owner = {"user": "postgres", "group": "postgres"} if os.geteuid() == 0 else {}
        command = [programs() / program, *arguments]
        return subprocess.Popen(command, cwd=self._home, **owner, **streams)
