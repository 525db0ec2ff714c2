import time

import pytest
from support.official import zipped
from support.server import checksum, refusing, serving

from spade_eval import InputError
from spade_eval.datasets.download import Download, fetch

CONTENT = zipped({"folder/a.tsv": b"rows" * 1000})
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
    assert [(path.name, path.read_bytes()) for path in tmp_path.iterdir()] == [("a.zip", CONTENT)]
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


def test_without_a_checksum_a_cached_file_is_not_trusted(tmp_path):
    (tmp_path / "a.zip").write_bytes(zipped({"older": b""}))
    with serving({"a.zip": CONTENT}) as server:
        get(tmp_path, server.url, checksum=None)
    assert (tmp_path / "a.zip").read_bytes() == CONTENT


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
