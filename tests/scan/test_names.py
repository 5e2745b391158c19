import random
import re

import pytest

from triage.group.hosts import home_of, short_names
from triage.render.nodeset import node_set


@pytest.mark.parametrize(
    ("hosts", "folded"),
    [
        (" ".join(f"node{n:02}" for n in (40, *range(1, 13))), "node[01-12,40]"),
        ("n9 n10 n11 n2", "n[2,9-11]"),
        ("n1 n01 n02", "n[1,01-02]"),
        ("oss1 login mds1 mds2", "login,mds[1-2],oss1"),
        ("r1n1 r1n2 r2n1", "r1n[1-2],r2n1"),
        ("c1.dc2.example c2.dc2.example c1-ib", "c1-ib,c[1-2].dc2.example"),
        ("10.0.0.1 10.0.0.2", "10.0.0.[1-2]"),
        ("", ""),
    ],
)
def test_node_set(hosts, folded):
    assert node_set(hosts.split()) == folded


@pytest.mark.parametrize(
    "host", ["@all", "n[1-99999999]", "a]b[", "a%s%d", "a,b!c&d^e", "n*", "fe80::1%eth0", "n" + "9" * 5000, "n٣"], ids=range(9)
)  # fmt: skip
def test_an_odd_host_name_stays_text(host):
    assert node_set([host]) == host


def test_a_node_set_expands_to_the_hosts_it_was_made_from():
    chance = random.Random(8)
    for _ in range(200):
        hosts = {f"n{chance.randrange(120):0{chance.randint(1, 3)}}" for _ in range(60)}
        expanded = [
            f"n{number:0{len(first)}}"
            for first, last in re.findall(r"(\d+)(?:-(\d+))?", node_set(hosts))
            for number in range(int(first), int(last or first) + 1)
        ]
        assert sorted(expanded) == sorted(hosts)


@pytest.mark.parametrize(
    ("path", "host"),
    [
        ("logs/node01/dmesg", "node01"),
        ("logs/node01/var/log/kern.log.2.gz", "node01"),
        ("oss3/var/crash/127.0.0.1-2025-03-09-12:00:00/vmcore-dmesg.txt", "oss3"),
        ("conman/console.node07", "node07"),
        ("node07.log-20250309.xz", "node07"),
        ("dmesg-gpu12.txt", "gpu12"),
        ("x.tar/sosreport-mds-a-01234567-2025-03-09-abcdefg/var/log/dmesg", "mds-a"),
        ("logs/dmesg.1", ""),
        ("tickets/oops1.txt", ""),
    ],
)
def test_the_host_that_a_path_names(path, host):
    assert home_of(path).host == host


def test_a_long_name_is_shortened_only_when_that_is_safe():
    assert short_names({"n1", "n1.a", "n2", "n2.a", "n2.b", "n3.a"}) == {"n1.a": "n1"}
