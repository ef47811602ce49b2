"""Tagging in a real local Spark with two workers."""

import json
import os
import shutil
import sys

import pytest

from scd_hf import InputError, TargetExtractor
from scd_hf.corpora import read_records
from scd_hf.corpora.limits import MAX_RECORD_CHARACTERS


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    if not (shutil.which("java") or os.environ.get("JAVA_HOME")):
        pytest.skip("java is not on PATH")
    from pyspark.sql import SparkSession

    empty = str(tmp_path_factory.mktemp("executors"))
    settings = {
        "spark.ui.enabled": "false",
        "spark.driver.host": "127.0.0.1",
        "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1",
        "spark.sql.execution.arrow.maxRecordsPerBatch": "8",
        "spark.sql.warehouse.dir": empty,
        # The executors have no models, and can get none.
        **{f"spark.executorEnv.{name}": empty for name in ("HF_HOME", "SCD_HF_CACHE")},
        "spark.executorEnv.HF_HUB_OFFLINE": "1",
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        with SparkSession.builder.master("local[2]").config(map=settings).getOrCreate() as session:
            yield session


class Witness:
    """Notes each process that unpickles it."""

    def __init__(self, path):
        self.path = str(path)

    def __reduce__(self):
        return exec, (f"import os\nwith open({self.path!r}, 'a') as file: print(os.getpid(), file=file)", {})


def spans(record):
    keys = [key for key in ("targets", "implicit", "statements", "signals") if key in record]
    return {key: [(span["start"], span["end"], span["label"]) for span in record[key]] for key in keys}


def test_spark_agrees_with_predict_and_the_report_reads_it(spark, checkpoint, restaurants, cli, tmp_path):
    from scd_hf.spark import SCHEMA, annotate

    rows = [
        {"id": number, "shop": "AB"[number % 2], "text": text, "cons": ["N/A", "The noise"][number % 2]}
        for number, text in enumerate([*restaurants, None])
    ]
    (tmp_path / "in.jsonl").write_text("\n".join(map(json.dumps, rows)))
    flags = ["--model", checkpoint, "--backend", "onnx", "--complaint_column", "cons"]
    expected = list(map(json.loads, cli("predict", "--input", tmp_path / "in.jsonl", *flags)[1].splitlines()))
    assert any(record["targets"] for record in expected)

    loads = tmp_path / "loads.txt"

    model = shutil.copytree(checkpoint, tmp_path / "model")
    extractor = TargetExtractor(model, backend="onnx")
    extractor.witness = Witness(loads)
    shutil.rmtree(model)
    reviews = spark.read.json(str(tmp_path / "in.jsonl")).repartition(6)
    bad = spark.sql(
        f"select 'x' cons, 98L id, 'A' shop, repeat('a', {MAX_RECORD_CHARACTERS + 1}) text "
        "union all select 'x', 99L, 'A', cast(x'ff' as string)"
    )
    tagged = annotate(reviews.unionByName(bad), extractor, complaint_column="cons")
    assert tagged.columns == ["cons", "id", "shop", *SCHEMA.names, "input_text"]
    tagged.write.partitionBy("shop").parquet(str(tmp_path / "tagged"))

    *found, too_long, undecodable = sorted(read_records(tmp_path / "tagged"), key=lambda record: record["id"])
    for key in ("id", "shop", "text", "sections"):
        assert [record[key] for record in found] == [record[key] for record in expected]
    assert list(map(spans, found)) == list(map(spans, expected))
    assert {record["error"] for record in found} == {None}
    assert "longer than the limit" in too_long["error"] and len(too_long["input_text"]) > MAX_RECORD_CHARACTERS
    assert "can't decode" in undecodable["error"]
    workers = loads.read_text().split()
    assert len(workers) == len(set(workers)) in (2, 3, 4)  # For eight tasks. Spark may replace a worker.

    flags = ["--tagged", "--topic_model", "none", "--group_by", "shop", "--output", tmp_path / "page.html"]
    assert cli("report", "--input", tmp_path / "tagged", *flags)[0] == 0
    assert expected[0]["targets"][0]["text"] in (tmp_path / "page.html").read_text()


def test_columns_may_have_any_name(spark, checkpoint):
    from scd_hf.spark import annotate

    names = ["order.id", "Q1. Your review", "a `b`", "shop", "shop"]
    text = "I take vitamin C\u00a0. I love the keyboard."
    reviews = spark.sql(f"select 1, '{text}', named_struct('x.y', 2), 'A', 'B'").toDF(*names)
    tagged = annotate(reviews, TargetExtractor(checkpoint, backend="onnx"), text_column="Q1. Your review")
    (row,) = tagged.collect()
    assert tagged.columns[:5] == names and row[:5] == (1, text, (2,), "A", "B")
    assert row.error is None and row.targets[-1].text == "keyboard"


def test_spark_connect_is_refused_with_the_way_out():
    from scd_hf.spark import annotate

    # The real class cannot be imported without gRPC.
    frame = type("DataFrame", (), {"__module__": "pyspark.sql.connect.dataframe"})()
    with pytest.raises(InputError, match=r"Spark Connect cannot .* classic session"):
        annotate(frame)


@pytest.mark.parametrize(
    ("columns", "cause"),
    [
        ("body string", "No column is named 'text'"),
        ("text int", "cast it"),
        ("text string, Error string", "in the way"),
    ],
)
def test_a_wrong_table_is_refused_before_the_job(spark, columns, cause):
    from scd_hf.spark import annotate

    with pytest.raises(InputError, match=cause):
        annotate(spark.createDataFrame([], columns))


def test_a_row_that_breaks_the_model_is_marked_and_a_broken_model_ends_the_job():
    from scd_hf.corpora.rows.text_columns import TextColumns
    from scd_hf.spark import _tag_rows

    class Fragile:
        breaks_on = "!"

        def annotate(self, records):
            for record in records:
                if self.breaks_on in str(record):
                    raise RuntimeError("broken")
                yield record

    model, rows = Fragile(), [{"text": b"Hot"}, {"text": b"Hot!"}]
    assert [row.get("error") for row in _tag_rows(model, rows, TextColumns())] == [None, "RuntimeError: broken"]
    model.breaks_on = ""
    with pytest.raises(RuntimeError):
        _tag_rows(model, rows, TextColumns())
