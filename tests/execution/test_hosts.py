import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from deap_hpo.errors import InputError
from deap_hpo.execution.hosts import Host, deal, expand, find_hosts


@pytest.fixture
def hosts_in(tmp_path):
    def hosts_in(text, workers=None):
        (tmp_path / "hosts").write_text(text)
        return find_hosts(tmp_path / "hosts", workers)

    return hosts_in


def test_a_hostfile_may_have_comments_blank_lines_and_no_counts(hosts_in):
    hosts = hosts_in("# lab\n\na 4  # big\r\nme@b\nc slots=2 python=/opt/my env/python\nd\nd\ne[1-2] 3\n")
    expected = {"a": 4, "me@b": None, "c": 2, "d": 2, "e1": 3, "e2": 3}
    assert {host.name: host.workers for host in hosts} == expected
    assert hosts[2].python == "/opt/my env/python"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# nothing\n", "names no host"),
        ("a\nb two\n", "line 2"),
        ("a 0\n", "at least one worker"),
        ("-oProxyCommand=x\n", "not a host name"),
        ("a;b\n", "not a host name"),
        ("n[1-999999999]\n", "more than 256 hosts"),
        ("a 5000\n", "4096 workers"),
        pytest.param("a\n" * 600_000, "larger than", id="huge"),
    ],
)
def test_a_bad_hostfile_is_refused(hosts_in, text, message):
    with pytest.raises(InputError, match=message):
        hosts_in(text)


def test_a_missing_hostfile_is_named(tmp_path):
    with pytest.raises(InputError, match="nowhere"):
        find_hosts(tmp_path / "nowhere", None)


def test_node_lists_expand_as_in_slurm():
    assert expand("login,n[08-10,3],r[1-2]c[5]") == ["login", "n08", "n09", "n10", "n3", "r1c5", "r2c5"]


def test_an_allocation_of_this_node_alone_needs_no_cluster(monkeypatch):
    monkeypatch.setenv("SLURM_JOB_NODELIST", "nodes006")
    monkeypatch.setenv("SLURMD_NODENAME", "nodes006")
    assert find_hosts(None, None) == []


def test_an_allocation_of_several_nodes_is_picked_up(monkeypatch):
    monkeypatch.setenv("SLURM_JOB_NODELIST", "nodes[006,011-012]")
    monkeypatch.setenv("SLURM_JOB_CPUS_PER_NODE", "8(x2),4")
    monkeypatch.setenv("SLURMD_NODENAME", "nodes006")
    found = [(host.name, host.core_limit, host.is_local) for host in find_hosts(None, None)]
    assert found == [("nodes006", 8, True), ("nodes011", 8, False), ("nodes012", 4, False)]


@settings(derandomize=True, deadline=None)
@given(st.lists(st.none() | st.integers(1, 9), min_size=1, max_size=6), st.integers(1, 60))
def test_dealing_gives_the_total_and_overfills_no_host_while_another_has_room(counts, workers):
    dealt = deal(workers, [Host(str(number), count) for number, count in enumerate(counts)])
    assert sum(host.workers for host in dealt) == workers
    if workers <= sum(count or workers for count in counts):
        assert all(host.workers <= (counts[int(host.name)] or workers) for host in dealt)
