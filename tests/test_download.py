"""The real openml client against a loopback server. Each fault ends in right data or a clear error."""

import gzip
import hashlib
import io
import time
import tracemalloc
import zipfile
from concurrent.futures import ProcessPoolExecutor
from email.utils import formatdate
from multiprocessing import get_context
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal
from openml_server import as_arff
from samples import table

from priorshift._utils.files import file_digest
from priorshift.study.data import download
from priorshift.study.data.datasets import compact, describe, load, load_from_openml, obtain
from priorshift.study.data.download import DownloadError

FRAME = table()
ENTRY = {"openml": 7, "expect": {"rows": 240, "features": 4, "class_counts": [80, 80, 80]}}


TRIES = len(download.WAITS) + 1


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=(slept := []).append))
    return slept


@pytest.fixture
def served(server, tmp_path):
    server.files[7] = as_arff(FRAME)
    arguments = (server.url, 0.5, tmp_path / "cache")
    return SimpleNamespace(arguments=arguments, fetch=lambda entry=ENTRY: load_from_openml("it", entry, *arguments))


def assert_right(data):
    assert_array_equal(data["numbers"], FRAME.iloc[:, :-1])
    assert_array_equal(data["classes"][data["labels"]], FRAME["class"])


PASSING = [
    ("data", "silent", "timed out"),
    ("data", "error page", "HTTP 503"),
    ("data", "broken page", "HTTP 502"),
    ("data", "login page", "no complete description"),
    ("data", "busy", "HTTP 412 with OpenML's error 107"),
    ("data", "dropped", "could not be read"),
    ("file", "silent", "timed out"),
    ("file", "silent midway", "timed out"),
    ("file", "error page", "HTTP 503"),
    ("file", "dropped", "could not be read"),
    ("file", "cut off", "whose md5 is"),
]


@pytest.mark.parametrize(("route", "fault", "message"), PASSING)
def test_a_fault_is_retried_then_named_and_the_next_run_recovers(server, served, waits, route, fault, message):
    server.faults[route] = [fault] * (TRIES + 1)
    with pytest.raises(DownloadError, match=rf"data set 7 could not be downloaded\. http://127\.0\.0\.1.*{message}"):
        served.fetch()
    assert server.requests == ["data"] * (route == "file") + [route] * TRIES
    assert 0 < waits[0] < waits[1]
    server.requests.clear()
    assert_right(served.fetch())
    assert sorted(server.requests) == sorted(["data", "file", route])


@pytest.mark.parametrize(
    ("number", "faults", "message", "requests"),
    [
        (8, {}, "error 111, Unknown", ["data"]),
        (7, {"data": ["private"]}, "error 112, No access", ["data"]),
        (7, {"file": ["gone"]}, "HTTP 404 Not Found", ["data", "file"]),
    ],
)
def test_a_final_answer_is_not_asked_for_again(server, served, number, faults, message, requests):
    server.faults = faults
    with pytest.raises(DownloadError, match=message):
        served.fetch({"openml": number})
    assert server.requests == requests


def test_parquet_serves_only_while_the_arff_is_gone(server, served, tmp_path):
    server.parquet = FRAME.astype({"class": pd.CategoricalDtype(["c2", "c0", "c1"])}).to_parquet()
    server.faults = {"file": ["gone"], "parquet": ["error page"]}
    with pytest.warns(UserWarning, match="HTTP 404.*Parquet copy is used"):
        from_parquet = served.fetch()
    assert server.requests == ["data", "file", "parquet", "parquet"]
    server.faults = {"file": ["gone"]}
    with pytest.warns(UserWarning, match="Parquet copy is used"):
        assert_right(served.fetch())
    assert server.requests[4:] == ["data", "file"]
    assert describe(served.fetch(), "") == describe(from_parquet, "")
    assert server.requests[6:] == ["data", "file"]
    assert sorted(path.suffix for path in (tmp_path / "cache").iterdir()) == [".arff", ".json"]


@pytest.mark.filterwarnings("ignore:.*Parquet copy")
@pytest.mark.parametrize(("rows", "fault", "message"), [(200, None, "rows 200"), (240, "cut off", "Parquet")])
def test_parquet_has_no_checksum_so_it_must_be_what_the_config_expects(server, served, rows, fault, message):
    server.parquet, server.faults = FRAME[:rows].to_parquet(), {"file": ["gone"], "parquet": [fault]}
    with pytest.raises(DownloadError, match=message):
        served.fetch()
    assert_right(served.fetch())
    assert server.requests == ["data", "file", "parquet", "data", "file"]


def test_another_shape_stops_the_data_set_even_with_the_right_checksum(server, served):
    server.files[7] = as_arff(FRAME[:200])
    with pytest.raises(DownloadError, match=r"rows 200, but data\.it\.expect\.rows is 240; class_counts"):
        served.fetch()
    assert len(served.fetch({"openml": 7})["labels"]) == 200
    assert server.requests == ["data", "file"]


@pytest.mark.parametrize("route", ["data", "file"])
@pytest.mark.parametrize(("header", "seconds"), [("30", 30), ("in a minute", 60), ("soon", 1), ("7200", None)])
def test_retry_after_is_honoured(server, served, waits, route, header, seconds):
    server.faults[route] = ["error page"]
    server.headers = {"Retry-After": formatdate(time.time() + 60, usegmt=True) if "minute" in header else header}
    if seconds:
        assert_right(served.fetch())
        assert waits == [pytest.approx(seconds, rel=0.3)]
    else:
        with pytest.raises(DownloadError, match="asks for a wait of 7200 s"):
            served.fetch()
        assert server.requests.count(route) == 1


@pytest.mark.parametrize("checked", ["the packed file", "its content"])
def test_content_encoding_may_describe_the_file_or_the_transfer(server, tmp_path, checked):
    plain = FRAME.to_csv(index=False).encode()
    server.files[9], server.headers = gzip.compress(plain), {"Content-Encoding": "gzip"}
    digest = hashlib.sha256(plain if checked == "its content" else server.files[9]).hexdigest()
    assert_right(obtain("it", {"url": f"{server.url}/file/9", "sha256": digest}, None, "", 1, tmp_path)[0])
    assert file_digest(tmp_path / digest) == digest


@pytest.mark.parametrize(
    ("fault", "message"), [("empty", "an empty file"), ("part", "HTTP 206"), ("dropped", "could not be read")]
)
def test_without_a_checksum_no_empty_or_cut_reply_is_kept(server, tmp_path, fault, message):
    server.files[7], server.faults["file"] = b"x" * 1000, [fault] * TRIES
    with pytest.raises(DownloadError, match=message):
        download.download(f"{server.url}/file/7", None, tmp_path / "it", 1)
    assert not list(tmp_path.iterdir())


def test_a_download_is_not_held_in_memory(server, tmp_path):
    server.files[7] = content = bytes(2**25)
    checksum = f"sha256:{hashlib.sha256(content).hexdigest()}"
    download.download(f"{server.url}/file/7", checksum, tmp_path / "first", 5)  # which also imports the client
    tracemalloc.start()
    path = download.download(f"{server.url}/file/7", checksum, tmp_path / "it", 5)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < len(content) / 8 and path.read_bytes() == content


def test_numbers_are_stored_narrow_only_where_that_loses_nothing():
    for value, dtype in ((0.5, np.float32), (0.1, np.float64), (1e99, np.float64)):
        assert compact({"numbers": np.array([[value, np.nan]])})["numbers"].dtype == dtype


@pytest.mark.parametrize("ignored", [["leak", "note"], '"leak","note"'])
def test_the_description_says_what_is_label_and_what_is_no_feature(server, served, ignored):
    frame = FRAME.rename(columns={"class": "kind"})
    server.files[7] = as_arff(pd.concat([pd.DataFrame({"row": range(240), "leak": 1, "note": 2}), frame], axis=1))
    server.described = {"default_target_attribute": "kind", "row_id_attribute": "row", "ignore_attribute": ignored}
    for _ in range(2):
        assert_right(served.fetch())
    assert server.requests == ["data", "file"]


def test_a_file_that_was_cached_without_its_description_is_not_fetched_again(server, served, tmp_path):
    (tmp_path / "cache").mkdir()
    (tmp_path / f"cache/7-{hashlib.md5(server.files[7]).hexdigest()}.arff").write_bytes(server.files[7])
    assert_right(served.fetch())
    assert server.requests == ["data"]


def test_the_cache_needs_no_network_and_heals(server, served, tmp_path):
    served.fetch()
    server.requests.clear()
    assert_right(served.fetch())
    assert not server.requests
    (cached,) = (tmp_path / "cache").glob("*.arff")
    cached.write_bytes(cached.read_bytes().replace(b"0.", b"9."))
    assert_right(served.fetch())


def test_two_fetches_at_once(served, tmp_path):
    url, _, cache = served.arguments
    with ProcessPoolExecutor(2, get_context("spawn")) as pool:
        for job in [pool.submit(load_from_openml, "it", ENTRY, url, 15, cache) for _ in range(2)]:
            assert_right(job.result(timeout=120))
    assert sorted(path.suffix for path in cache.iterdir()) == [".arff", ".json"]


def test_sparse_arff_and_a_local_file_have_one_hash(server, served, tmp_path):
    server.files[7] = as_arff(FRAME, sparse=True)
    FRAME.to_csv(tmp_path / "it.csv.gz", index=False)
    assert describe(served.fetch(), "") == describe(load("it", ENTRY, tmp_path / "it.csv.gz"), "")


def test_a_subset_of_classes_goes_by_number_not_by_text(tmp_path):
    FRAME.assign(**{"class": [2, 10, 3] * 80}).to_csv(tmp_path / "it.csv", index=False)
    for subset, expected in ((2, ["2", "3"]), (["10", "3"], ["3", "10"])):
        data = load("it", {"classes": subset}, tmp_path / "it.csv")
        assert (data["classes"].tolist(), len(data["numbers"])) == (expected, 160)


@pytest.fixture
def at_a_url(server, tmp_path):
    """A zip with one table that has no header."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("folder/it.data", FRAME.to_csv(index=False, header=False))
    server.files[9] = packed.getvalue()
    entry = {"url": f"{server.url}/file/9", "sha256": hashlib.sha256(server.files[9]).hexdigest(), "header": False}
    return lambda **changes: obtain("it", entry | changes, None, "", 0.3, tmp_path / "cache")[0]


def test_a_url_is_fetched_once_and_its_cache_heals(server, at_a_url, tmp_path):
    server.faults["file"] = ["dropped"]
    for _ in range(2):
        assert_right(at_a_url())
        assert len(server.requests) == 2
    (cached,) = (tmp_path / "cache").iterdir()
    cached.write_bytes(b"damaged")
    assert_right(at_a_url())


@pytest.mark.parametrize(
    ("fault", "changes", "message"),
    [
        ("silent", {}, "timed out"),
        ("error page", {}, "503"),
        (None, {"sha256": "0" * 64}, "sha256 is [0-9a-f]{64}, not 0000"),
    ],
)
def test_a_urls_fault_is_retried_named_and_not_kept(server, at_a_url, tmp_path, fault, changes, message):
    server.faults["file"] = [fault] * TRIES
    with pytest.raises(DownloadError, match=message):
        at_a_url(**changes)
    assert len(server.requests) == TRIES
    assert not list((tmp_path / "cache").iterdir())
