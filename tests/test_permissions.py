"""A model holds every interaction, so it is open to nobody whom an input keeps out."""

import os
import stat
import struct
import subprocess
from pathlib import Path

import pytest

from cfrec import Recommender, from_rows, load, open_model, save
from helpers import T, as_csv, needs_linux, random_rows, run, write

pytestmark = needs_linux
needs_root = pytest.mark.skipif(os.name != "posix" or os.getuid(), reason="only root can chown")


@pytest.fixture(autouse=True)
def ratings(own_folder):
    before = os.umask(0o022)
    write("ratings.csv", as_csv(random_rows(1)))
    yield
    os.umask(before)


def mode(path="m"):
    return stat.S_IMODE(os.stat(path).st_mode)


@pytest.mark.parametrize("line", ["fit", "tune --trials 1 --algo usercf"])
@pytest.mark.parametrize(
    ("source", "old", "expected"),
    [
        (0o600, None, 0o600),
        (0o400, None, 0o600),
        (0o640, None, 0o640),
        (0o666, None, 0o644),
        (0o600, 0o666, 0o600),
        (0o644, 0o600, 0o600),
        (0o664, 0o664, 0o664),
    ],
)
def test_a_model_is_no_wider_than_its_data(cfrec, line, source, old, expected):
    os.chmod("ratings.csv", source)
    if old:
        os.chmod(write("m", "old"), old)
    notes = cfrec(f"{line} -o m").stderr
    assert mode() == expected
    assert ("now has mode 600, not 666" in notes) == (old == 0o666)


def test_the_most_private_input_counts(cfrec):
    os.chmod(write("names.csv", "item,title\n0,Up\n"), 0o600)
    cfrec("fit --catalog names.csv -o m")
    assert mode() == 0o600


@needs_root
@pytest.mark.parametrize(("source", "expected"), [(0o640, 0o600), (0o604, 0o600), (0o644, 0o644)])
def test_another_group_is_not_let_in(cfrec, source, expected):
    os.chown("ratings.csv", -1, 4321)
    os.chmod("ratings.csv", source)
    cfrec("fit -o m")
    assert mode() == expected


@needs_root
@pytest.mark.parametrize(("source", "owner"), [(0o640, 0), (0o644, 1234)])
def test_the_old_owner_and_group_stay_if_the_data_is_open_to_them(cfrec, source, owner):
    os.chown("ratings.csv", -1, 4321)
    os.chmod("ratings.csv", source)
    os.chown(write("m", "old"), 1234, 4321)
    cfrec("fit -o m")
    assert (os.stat("m").st_uid, os.stat("m").st_gid, mode()) == (owner, 4321, source)


def test_the_mask_of_an_acl_is_not_taken_for_the_group(cfrec):
    # Tag, permissions and id of: the owner, user 1234, the group, the mask, others.
    rules = [(1, 6, -1), (2, 4, 1234), (4, 0, -1), (16, 4, -1), (32, 0, -1)]
    acl = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *rule) for rule in rules)
    try:
        os.setxattr("ratings.csv", "system.posix_acl_access", acl)
    except OSError:
        pytest.skip("needs a file system with ACLs")
    cfrec("fit -o m")
    assert (mode("ratings.csv"), mode()) == (0o640, 0o600)


def test_standard_input_and_output():
    run("fit", "--data", "-", "-o", "piped", input=T.encode())
    os.chmod("ratings.csv", 0o640)
    with open("ratings.csv") as source, open("m", "wb") as target:
        run("fit", "--data", "-", "-o", "-", stdin=source, stdout=target)
    assert (mode("piped"), mode()) == (0o600, 0o640)
    written = run("fit", "--data", "-", "-o", "-", input=T.encode(), stdout=subprocess.PIPE)
    assert written.stdout == Path("piped").read_bytes()


def test_from_python():
    os.chmod("ratings.csv", 0o640)
    model = Recommender(load("ratings.csv"), min_rating=2)
    save(model, "m")
    save(open_model("m"), "copy")
    save(Recommender(from_rows([("A", "a")])), "rows")
    os.unlink("ratings.csv")
    save(model, "orphan")
    assert list(map(mode, ("m", "copy", "rows", "orphan"))) == [0o640, 0o640, 0o600, 0o600]
