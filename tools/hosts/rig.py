"""Three hosts on this machine, each with its own network, process tree and sshd. Needs root on Linux.

The driver gets a network namespace too, so the machine's own network is neither changed nor reachable.
`python -m tools.hosts.rig` opens a shell in the driver's place.
"""

import contextlib
import os
import shutil
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from deap_hpo.execution.tethered import Tethered

HOSTS = {"alpha": "10.77.0.11", "beta": "10.77.0.12", "gamma": "10.77.0.13"}
SSHD = "/usr/sbin/sshd"
OWN_NAMESPACES = ["unshare", "--net", "--mount", "--pid", "--fork", "--mount-proc"]
WORKER, CHILD = "-m\0deap_hpo.execution.scoop.worker", "deap_hpo.execution.child"  # in their command lines


def why_unavailable() -> str | None:
    if missing := [
        tool for tool in ("unshare", "nsenter", "ip", "ss", "ssh", SSHD) if not shutil.which(tool)
    ]:
        return f"the host rig needs {', '.join(missing)}"
    if subprocess.run([*OWN_NAMESPACES, "ip", "link", "add", "type", "veth"], capture_output=True).returncode:
        return "making network namespaces is not allowed here"
    return None


def wait_for[T](condition: Callable[[], T], seconds: float = 120) -> T:
    deadline = time.monotonic() + seconds
    while not (outcome := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"still waiting after {seconds} s")
        time.sleep(0.05)
    return outcome


class Rig:
    def __init__(self, folder: Path, stack: contextlib.ExitStack) -> None:
        self.folder = folder
        self.private = folder / "driver"  # the hosts see this folder empty: no shared file system
        self.private.mkdir()
        self._stack = stack
        self._pids: dict[str, int] = {}  # of a process in each network namespace
        self._write_ssh_files()
        self._start("driver", ["unshare", "--net", "sleep", "infinity"])
        self._ip("driver", "link add hub type bridge", "addr add 10.77.0.1/24 dev hub", "link set hub up")
        for host in HOSTS:
            self._add_host(host)
        stack.callback(self._let_hosts_tidy_up)

    def on(self, host: str, command: Sequence[Any]) -> list[str]:
        """Return `command`, made to run in the network of a host or of the "driver"."""
        return ["nsenter", f"--net=/proc/{self._pids[host]}/ns/net", *map(str, command)]

    def environment(self, **variables: str) -> dict[str, str]:
        """Return an environment whose ssh knows the rig's hosts and keys, and no others."""
        return {**os.environ, "PATH": f"{self.folder / 'bin'}:{os.environ['PATH']}", **variables}

    def start_driver(
        self, command: Sequence[Any], silence: int = 30, **options: Any
    ) -> subprocess.Popen[str]:
        options = {"cwd": self.private, "env": self.environment(DEAP_HPO_SILENCE=str(silence)), **options}
        driver = subprocess.Popen(self.on("driver", command), text=True, **options)
        self._stack.callback(driver.kill)
        return driver

    def hostfile(self, workers: Sequence[int]) -> Path:
        path = self.private / "hosts"
        path.write_text("".join(f"{host} {count}\n" for host, count in zip(HOSTS, workers, strict=True)))
        return path

    def cut(self, host: str) -> None:
        self._ip("driver", f"link set {host} nomaster")  # packets vanish, and neither end is told

    def mend(self, host: str) -> None:
        self._ip("driver", f"link set {host} master hub")

    def processes(self, host: str, containing: str = "") -> dict[int, str]:
        """Return the command lines, by process id, of what runs on a host."""
        network, found = Path(f"/proc/{self._pids[host]}/ns/net").readlink(), {}
        for process in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (process / "ns/net").readlink() == network:
                    found[int(process.name)] = (process / "cmdline").read_text(errors="replace")
        own = (SSHD, "sshd", "unshare", "sleep\0infinity")
        return {pid: line for pid, line in found.items() if containing in line and not line.startswith(own)}

    def listeners(self, host: str) -> list[str]:
        table = subprocess.check_output(self.on(host, ["ss", "-Hlntu"]), text=True)
        return [row.split()[4] for row in table.splitlines()]

    def _let_hosts_tidy_up(self) -> None:
        """The hosts share this machine's /tmp, where switching them off at once would leave files."""
        with contextlib.suppress(TimeoutError):
            wait_for(lambda: not any(self.processes(host) for host in HOSTS), seconds=10)

    def _start(self, name: str, command: Sequence[str]) -> None:
        holder = Tethered(command, stdin=subprocess.DEVNULL)
        self._stack.callback(holder.end)
        self._pids[name] = pid = holder.process.pid
        wait_for(lambda: Path(f"/proc/{pid}/ns/net").readlink() != Path("/proc/self/ns/net").readlink())
        self._ip(name, "link set lo up")

    def _add_host(self, host: str) -> None:
        boot = f"""
            mount -t tmpfs tmpfs {self.private} && mount -t tmpfs tmpfs /run && mkdir -m 755 /run/sshd &&
            exec {SSHD} -D -f {self.folder}/sshd_config -E {self.folder}/{host}.log
        """
        self._start(host, [*OWN_NAMESPACES, "sh", "-c", boot])
        cable = f"link add {host} type veth peer name eth0 netns {self._pids[host]}"
        self._ip("driver", cable, f"link set {host} master hub up")
        self._ip(host, f"addr add {HOSTS[host]}/24 dev eth0", "link set eth0 up")
        wait_for(lambda: self.listeners(host))

    def _ip(self, host: str, *commands: str) -> None:
        subprocess.run(self.on(host, ["ip", "-batch", "-"]), input="\n".join(commands), text=True, check=True)

    def _write_ssh_files(self) -> None:
        folder = self.folder
        for key in ("host_key", "user_key"):
            subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / key], check=True)
        (folder / "known_hosts").write_text(f"rig {(folder / 'host_key.pub').read_text()}")
        (folder / "sshd_config").write_text(
            f"HostKey {folder}/host_key\nAuthorizedKeysFile {folder}/user_key.pub\nSetEnv HOME={folder}\n"
            "StrictModes no\nPasswordAuthentication no\nPidFile none\nAddressFamily inet\n"
            "GatewayPorts yes\n"  # the worst case: a forwarded port would open on every interface
        )
        known = "".join(f"Host {host}\nHostName {ip}\nHostKeyAlias rig\n" for host, ip in HOSTS.items())
        (folder / "ssh_config").write_text(
            f"{known}Host *\nIdentityFile {folder}/user_key\nIdentitiesOnly yes\n"
            f"UserKnownHostsFile {folder}/known_hosts\nGlobalKnownHostsFile /dev/null\n"
        )
        (folder / "bin").mkdir()
        (folder / "bin/ssh").write_text(
            f'#!/bin/sh\nexec {shutil.which("ssh")} -F {folder}/ssh_config "$@"\n'
        )
        (folder / "bin/ssh").chmod(0o755)


@contextlib.contextmanager
def three_hosts() -> Iterator[Rig]:
    with tempfile.TemporaryDirectory(prefix="rig-") as folder, contextlib.ExitStack() as stack:
        yield Rig(Path(folder), stack)


if __name__ == "__main__":
    if reason := why_unavailable():
        raise SystemExit(reason)
    with three_hosts() as rig:
        print(f"The hosts {', '.join(HOSTS)} are up until this shell ends. Try --hostfile hosts.")
        rig.hostfile([1, 1, 1])
        rig.start_driver(["sh"]).wait()
