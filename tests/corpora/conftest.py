import pytest

from scd_hf.corpora import read_records


@pytest.fixture
def write(tmp_path):
    def write(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture
def read(write):
    return lambda name, content, **options: list(read_records(write(name, content), **options))


@pytest.fixture
def marked():
    """The words and label of every target, record by record."""
    return lambda records: [[(target["text"], target["label"]) for target in record["targets"]] for record in records]
