import time

import pytest
from support.official import zipped
from support.server import checksum, refusing, serving

from spade_eval import InputError
from spade_eval.datasets import cache
from spade_eval.datasets.download import Download, fetch

CONTENT = zipped({"folder/a.tsv": b"rows" * 1000})
OTHER = zipped({"other.tsv": b"other rows"})
TOKEN = "hf_secret_value"


@pytest.fixture(autouse=True)
def _direct_and_without_pauses(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    monkeypatch.setenv("TEST_TOKEN", TOKEN)
    monkeypatch.setattr(time, "sleep", lambda _: None)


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
        (409, {}, "answered 409", 3),
        (404, {}, "answered 404", 1),
        (401, {"token_env": "TEST_TOKEN"}, "set TEST_TOKEN", 1),
        (b"<html>Sign in</html>", {}, "wrong checksum", 3),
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
