import gzip
import io
import logging
import random
import socket
import sys
import tarfile
import threading
import time

import pytest
from support.official import zipped
from support.server import checksum, ranged, refusing, serving

from spade_eval import InputError
from spade_eval.datasets import cache, transfer
from spade_eval.datasets.download import Download, fetch

CONTENT = zipped({"folder/a.tsv": b"rows" * 1000})
OTHER = zipped({"other.tsv": b"other rows"})
STEP = transfer.CHUNK_BYTES
BIG, CHANGED = (zipped({"a.tsv": random.Random(s).randbytes(5 * STEP)}) for s in (1, 2))
TOKEN = "hf_secret_value"


@pytest.fixture(autouse=True)
def pauses(monkeypatch):
    """No proxy, and the pauses in a list instead of in time."""
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("TEST_TOKEN", TOKEN)
    monkeypatch.setattr(time, "sleep", (taken := []).append)
    return taken


def get(folder, url, **options):
    options = {"checksum": checksum(CONTENT)} | options
    fetch(
        Download(f"{url}/a.zip?signature={TOKEN}", **options), folder / "a.zip", folder / "by-hand"
    )


def half(handler):
    handler.reply(200, CONTENT[:50], length=len(CONTENT))


def test_a_download_is_retried_verified_and_not_repeated(tmp_path):
    with serving({"a.zip": [503, half, CONTENT]}) as server:
        get(tmp_path, server.url)
        get(tmp_path, server.url)
    assert len(server.requests) == 3
    assert sorted(path.name for path in tmp_path.iterdir()) == [".a.zip.json", "a.zip"]
    assert (tmp_path / "a.zip").read_bytes() == CONTENT
    (tmp_path / "plain").touch()
    assert (tmp_path / "a.zip").stat().st_mode == (tmp_path / "plain").stat().st_mode


@pytest.mark.parametrize(
    ("answer", "options", "cause", "tries"),
    [
        (503, {}, "answered 503", 3),
        (404, {}, "answered 404", 1),
        (401, {"token_env": "TEST_TOKEN"}, "set TEST_TOKEN", 1),
        (b"<html>Sign in</html>", {}, "wrong checksum", 1),
        (half, {}, "stopped part way", 3),
        (b"<html>", {"checksum": None, "members": {"a.tsv": checksum(b"")}}, "not an archive", 1),
        (b"<html>", {"checksum": None}, "not an archive", 1),
        (
            CONTENT,
            {"checksum": None, "members": {"a.tsv": checksum(b"")}},
            "a.tsv has the wrong checksum",
            1,
        ),
    ],
    ids=range(8),
)
def test_a_dead_source_leaves_nothing(tmp_path, answer, options, cause, tries):
    with serving({"a.zip": answer}) as server, pytest.raises(InputError, match=cause) as error:
        get(tmp_path, server.url, **options)
    assert f"a.zip from {server.url}/a.zip:" in str(error.value)
    assert str(tmp_path / "by-hand") in str(error.value)
    assert TOKEN not in str(error.value)
    assert (len(server.requests), list(tmp_path.iterdir())) == (tries, [])


@pytest.mark.parametrize("options", [{}, {"checksum": None}])
@pytest.mark.parametrize("downloaded_before", [False, True])
def test_a_users_own_file_is_refused_by_name_and_kept(tmp_path, options, downloaded_before):
    with serving({"a.zip": CONTENT}) as server:
        if downloaded_before:
            get(tmp_path, server.url, **options)
        (tmp_path / "a.zip").write_bytes(OTHER)
        with pytest.raises(InputError, match="did not download it") as error:
            get(tmp_path, server.url, **options)
    assert str(tmp_path / "a.zip") in str(error.value)
    assert ((tmp_path / "a.zip").read_bytes(), len(server.requests)) == (OTHER, downloaded_before)


def test_a_users_own_file_that_matches_is_used_and_stays_theirs(tmp_path):
    (tmp_path / "a.zip").write_bytes(CONTENT)
    with serving({"a.zip": OTHER}) as server:
        get(tmp_path, server.url)
        with pytest.raises(InputError, match="did not download it"):
            get(tmp_path, server.url, checksum=checksum(OTHER))
    assert not server.requests


def test_our_own_download_gives_way_to_another_checksum(tmp_path):
    with serving({"a.zip": [CONTENT, OTHER]}) as server:
        get(tmp_path, server.url)
        get(tmp_path, server.url, checksum=checksum(OTHER))
    assert (tmp_path / "a.zip").read_bytes() == OTHER


def test_a_download_from_before_there_were_records_is_known_by_its_checksum(tmp_path, monkeypatch):
    monkeypatch.setitem(cache._UNRECORDED, "a.zip", checksum(OTHER))
    (tmp_path / "a.zip").write_bytes(OTHER)
    with serving({"a.zip": CONTENT}) as server:
        get(tmp_path, server.url)
    assert (tmp_path / "a.zip").read_bytes() == CONTENT


def test_without_a_checksum_only_another_address_is_fetched_again(tmp_path):
    with serving({"a.zip": [CONTENT, OTHER]}) as server:
        for query, expected in (("id=1", CONTENT), ("id=1", CONTENT), ("id=2", OTHER)):
            fetch(Download(f"{server.url}/a.zip?{query}"), tmp_path / "a.zip", tmp_path)
            assert (tmp_path / "a.zip").read_bytes() == expected


def test_no_network_points_to_data_dir_and_the_demo(tmp_path):
    with refusing() as url, pytest.raises(InputError, match=r"no network.*data_dir.*demo"):
        get(tmp_path, url)


def test_members_are_verified_where_archives_differ(tmp_path):
    with serving({"a.zip": CONTENT}) as server:
        get(tmp_path, server.url, checksum=None, members={"a.tsv": checksum(b"rows" * 1000)})
    assert (tmp_path / "a.zip").read_bytes() == CONTENT


def test_a_token_goes_to_its_own_host_only(tmp_path):
    with serving({"a.zip": CONTENT}) as mirror:
        redirect = {
            "a.zip": lambda handler: handler.reply(302, b"", Location=f"{mirror.url}/a.zip")
        }
        with serving(redirect) as home:
            token = {"token_env": "TEST_TOKEN", "token_host": home.host}
            get(tmp_path / "redirected", home.url, **token)
            get(tmp_path / "other source", mirror.url, **token)
    assert home.requests == [("a.zip", f"Bearer {TOKEN}")]
    assert mirror.requests == [("a.zip", None)] * 2


@pytest.mark.parametrize("token", [TOKEN, "two\nlines", "“quoted”"])
def test_a_stale_token_does_not_break_a_public_download(tmp_path, monkeypatch, token):
    def public(handler):
        handler.reply(*((401, b"") if "Authorization" in handler.headers else (200, CONTENT)))

    monkeypatch.setenv("TEST_TOKEN", token)
    with serving({"a.zip": public}) as server:
        get(tmp_path, server.url, token_env="TEST_TOKEN", token_host=server.host)
    assert (tmp_path / "a.zip").read_bytes() == CONTENT


def test_addresses_are_tried_in_order_under_one_checksum(tmp_path):
    with refusing() as down, serving({"b": OTHER, "c": CONTENT, "d": CONTENT}) as server:
        urls = [f"{down}/a", *(f"{server.url}/{name}" for name in "abcd")]
        with pytest.raises(InputError, match=r"/a: no network.*/a: .* 404.*/b: .*wrong checksum"):
            fetch(Download(urls[:3], checksum(CONTENT)), tmp_path / "a.zip", tmp_path)
        fetch(Download(urls, checksum(CONTENT)), tmp_path / "a.zip", tmp_path)
    assert "".join(name for name, _ in server.requests) == "ababc"
    assert (tmp_path / "a.zip").read_bytes() == CONTENT


@pytest.mark.parametrize("wanted", [checksum(BIG), None])
def test_a_download_goes_on_for_as_long_as_it_gains(tmp_path, wanted):
    with serving({"a.zip": ranged(BIG, STEP, '"1"')}) as server:
        get(tmp_path, server.url, checksum=wanted)
    assert server.ranges == [None, *(f"bytes={n * STEP}-" for n in range(1, 6))]
    assert (tmp_path / "a.zip").read_bytes() == BIG


REST = f"bytes={2 * STEP}-"


@pytest.mark.parametrize(
    ("first", "then", "content", "verified", "ranges"),
    [
        (ranged(BIG, 2 * STEP), ranged(BIG), BIG, True, [REST]),
        (ranged(BIG, 2 * STEP, '"1"'), ranged(BIG, etag='"1"'), BIG, False, [REST]),
        (ranged(BIG, 2 * STEP), BIG, BIG, True, [REST]),
        (ranged(CHANGED, 2 * STEP), ranged(BIG), BIG, True, [REST, None]),
        (ranged(BIG, 2 * STEP), ranged(CONTENT), CONTENT, True, [REST, None]),
        (ranged(BIG, 2 * STEP, '"1"'), ranged(CHANGED, etag='"2"'), CHANGED, False, [REST]),
        (
            ranged(BIG, 2 * STEP, '"1"'),
            ranged(CHANGED, None, '"2"', False),
            CHANGED,
            False,
            [REST, None],
        ),
        (ranged(BIG, 2 * STEP), ranged(CHANGED), CHANGED, False, [None]),
    ],
    ids=[
        "checksum",
        "etag",
        "no ranges",
        "changed",
        "shorter",
        "new etag",
        "no if-range",
        "no mark",
    ],
)
def test_the_next_run_goes_on_and_never_joins_two_files(
    tmp_path, first, then, content, verified, ranges
):
    wanted = checksum(content) if verified else None
    with serving({"a.zip": [first, 404]}) as server:
        with pytest.raises(InputError, match="go on from what has arrived"):
            get(tmp_path, server.url, checksum=wanted)
        assert not (tmp_path / "a.zip").exists()
        server.answers["a.zip"] = then
        get(tmp_path, server.url, checksum=wanted)
    assert server.ranges[2:] == ranges
    assert (tmp_path / "a.zip").read_bytes() == content
    assert not (tmp_path / ".a.zip.partial").exists()


@pytest.mark.parametrize("wanted", [checksum(BIG), None])
@pytest.mark.parametrize("most", [None, STEP])
def test_a_server_need_not_know_the_length_to_supply_the_rest(tmp_path, wanted, most):
    rest = ranged(BIG, etag='"1"', total="*", most=most)
    with serving({"a.zip": [ranged(BIG, 2 * STEP, '"1"'), *[rest] * 9]}) as server:
        get(tmp_path, server.url, checksum=wanted)
    assert (server.ranges.count(None), (tmp_path / "a.zip").read_bytes()) == (1, BIG)


def tarred(content):
    with tarfile.open(fileobj=(buffer := io.BytesIO()), mode="w:gz") as archive:
        (entry := tarfile.TarInfo("a.tsv")).size = len(content)
        archive.addfile(entry, io.BytesIO(content))
    return buffer.getvalue()


TARRED = tarred(BIG)


@pytest.mark.parametrize("verified", [True, False])
@pytest.mark.parametrize(
    ("name", "content", "sent", "stop_after"),
    [
        ("a.tar.gz", TARRED, TARRED, None),
        ("a.tgz", TARRED, TARRED, 2 * STEP),
        ("a.tar.gz", TARRED, gzip.compress(TARRED), None),
        ("a.zip", BIG, gzip.compress(BIG), None),
    ],
    ids=["as it is", "resumed", "compressed again", "compressed"],
)
def test_gzip_as_the_encoding_gives_the_published_file(
    tmp_path, name, content, sent, stop_after, verified
):
    with serving({name: ranged(sent, stop_after, '"1"', **{"Content-Encoding": "gzip"})}) as server:
        download = Download(f"{server.url}/{name}", checksum(content) if verified else None)
        fetch(download, tmp_path / name, tmp_path)
    assert (server.ranges.count(None), checksum((tmp_path / name).read_bytes())) == (
        1,
        checksum(content),
    )


def test_a_token_comes_before_a_login_in_netrc_which_serves_without_one(tmp_path, monkeypatch):
    (tmp_path / "netrc").write_text("machine 127.0.0.1 login me password mine")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    moved = {"a.zip": lambda handler: handler.reply(302, b"", Location="/b.zip"), "b.zip": CONTENT}
    with serving(moved) as server:
        get(tmp_path / "token", server.url, token_env="TEST_TOKEN", token_host=server.host)
        get(tmp_path / "login", server.url)
    sent = [authorization for _, authorization in server.requests]
    assert sent == [f"Bearer {TOKEN}"] * 2 + ["Basic bWU6bWluZQ=="] * 2


def test_the_second_address_supplies_the_rest(tmp_path):
    with serving({"a": [ranged(BIG, 2 * STEP), 404], "b": ranged(BIG)}) as server:
        urls = [f"{server.url}/{name}" for name in "ab"]
        fetch(Download(urls, checksum(BIG)), tmp_path / "a.zip", tmp_path)
    assert (server.ranges, (tmp_path / "a.zip").read_bytes()) == ([None, REST, REST], BIG)


def test_a_server_that_always_starts_over_and_breaks_off_is_given_up(tmp_path):
    broken = {"a.zip": lambda handler: handler.reply(200, BIG[:STEP], len(BIG))}
    with serving(broken) as server, pytest.raises(InputError, match="stopped part way"):
        get(tmp_path, server.url, checksum=checksum(BIG))
    assert len(server.requests) == 4


@pytest.mark.parametrize(
    ("asked", "waited"),
    [("7", [7]), ("86400", [120]), ("Fri, 01 Jan 2100 00:00:00 GMT", [120]), ("soon", [])],
)
def test_retry_after_is_honoured_within_a_bound(tmp_path, pauses, asked, waited):
    answers = [lambda handler: handler.reply(429, b"", **{"Retry-After": asked}), CONTENT]
    with serving({"a.zip": answers}) as server:
        get(tmp_path, server.url)
    assert pauses == waited


def test_a_connection_that_timed_out_is_tried_again(tmp_path, monkeypatch):
    connect, outcomes = socket.socket.connect, [TimeoutError()]

    def slow_at_first(self, address):
        if outcomes:
            raise outcomes.pop()
        connect(self, address)

    monkeypatch.setattr(socket.socket, "connect", slow_at_first)
    with serving({"a.zip": CONTENT}) as server:
        get(tmp_path, server.url)
    assert (outcomes, (tmp_path / "a.zip").read_bytes()) == ([], CONTENT)


def test_a_silent_server_is_tried_again_and_named(tmp_path, monkeypatch):
    monkeypatch.setattr(transfer, "READ_SECONDS", 0.05)
    over = threading.Event()
    with serving({"a.zip": lambda _: over.wait(10)}) as server:
        with pytest.raises(InputError, match="did not answer"):
            get(tmp_path, server.url)
        over.set()
    assert len(server.requests) > 1


def test_no_secret_is_logged_or_stored_and_no_bar_is_drawn_in_a_log(tmp_path, caplog, capsys):
    caplog.set_level(logging.DEBUG)
    answers = [lambda _: None, ranged(BIG, STEP, '"1"'), 500, 500, 500, ranged(BIG, etag='"1"')]

    def stored():
        return b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())

    with serving({"a.zip": answers}) as server:
        options = {"checksum": None, "token_env": "TEST_TOKEN", "token_host": server.host}
        with pytest.raises(InputError, match="answered 500"):
            get(tmp_path, server.url, **options)
        unfinished = stored()
        get(tmp_path, server.url, **options)
    assert TOKEN.encode() not in unfinished + stored() + caplog.text.encode()
    assert capsys.readouterr() == ("", "")


def test_a_terminal_gets_a_progress_bar(tmp_path, monkeypatch):
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stderr", terminal := Terminal())
    with serving({"a.zip": CONTENT}) as server:
        get(tmp_path, server.url)
    assert "a.zip: 100%" in terminal.getvalue()
