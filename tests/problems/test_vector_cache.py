import numpy as np
import pytest

from scd_hf.problems.spelling import spelling_vectors
from scd_hf.problems.vector_cache import VectorCache

STATEMENTS = [f"parcel {number} was late" for number in range(500)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("SCD_HF_CACHE", str(tmp_path))
    return tmp_path / "vectors"


def run(texts, key="key"):
    """A new run's vectors, and the texts that it had to embed."""
    embedded = []
    vectors = VectorCache(lambda new: embedded.extend(new) or spelling_vectors(new), key)(texts)
    return vectors, embedded


def test_a_later_run_embeds_only_what_is_new_and_gets_the_same_vectors():
    run(STATEMENTS)
    texts = ["rude staff", *reversed(STATEMENTS)]
    vectors, embedded = run(texts)
    assert embedded == ["rude staff"]
    assert np.array_equal(vectors, run(texts, key=None)[0])


def test_the_many_small_requests_of_a_report_leave_no_files(folder):
    cache = VectorCache(spelling_vectors, "key")
    cache(STATEMENTS)
    for topic in range(50):
        cache([f"term {number} of topic {topic}" for number in range(20)])
    assert len(list(folder.iterdir())) == 1


def test_a_damaged_file_costs_only_time(folder):
    expected, _ = run(STATEMENTS)
    (path,) = folder.iterdir()
    path.write_bytes(path.read_bytes()[:-100])
    vectors, embedded = run(STATEMENTS)
    assert len(embedded) == len(STATEMENTS) and np.array_equal(vectors, expected)
