"""What a row costs in Spark, against `predict`.

python -m scd_hf.benchmark.spark --input FILE [--text_column COLUMN] [--model M] [--rows N] [--runs N]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from itertools import islice

import psutil
import pyarrow.parquet
from pyspark.sql import SparkSession

from scd_hf.corpora import read_records
from scd_hf.corpora.arrow import to_table
from scd_hf.spark import annotate

FEW_ROWS = 10


def cpu_seconds() -> float:
    """Of this process and all below it: Java's, and the Python workers'."""
    return sum(sum(process.cpu_times()[:4]) for process in (psutil.Process(), *psutil.Process().children(True)))


def row_cost(job: Callable[[str], object], rows: int) -> float:
    """Milliseconds of processor time for each further row, which leaves out what a job costs to start."""
    job("few")  # To warm up each time, since Spark ends a worker that has been idle for a minute.
    start = cpu_seconds()
    job("few")
    middle = cpu_seconds()
    job("all")
    return 1000 * ((cpu_seconds() - middle) - (middle - start)) / (rows - FEW_ROWS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--input", required=True)
    parser.add_argument("--text_column")
    parser.add_argument("--model", default="ready")
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    records = list(islice(read_records(options.input, text_column=options.text_column), options.rows))
    os.environ.update(PYSPARK_PYTHON=sys.executable, OMP_NUM_THREADS="1")  # One core each.
    session = SparkSession.builder.master("local[1]").config("spark.driver.host", "127.0.0.1")
    with tempfile.TemporaryDirectory() as folder, session.config("spark.ui.enabled", False).getOrCreate() as spark:
        os.environ["SCD_HF_CACHE"] = f"{folder}/cache"
        for name, rows in (("few", records[:FEW_ROWS]), ("all", records)):
            pyarrow.parquet.write_table(to_table(rows), f"{folder}/{name}.parquet")

        def predict(name: str) -> None:
            files = [f"--input={folder}/{name}.parquet", f"--output={folder}/predicted.parquet"]
            subprocess.run(
                [sys.executable, "-m", "scd_hf.cli", "predict", "--model", options.model, *files], check=True
            )

        def in_spark(name: str) -> None:
            tagged = annotate(spark.read.parquet(f"{folder}/{name}.parquet"), options.model)
            tagged.write.mode("overwrite").parquet(f"{folder}/tagged")

        for _ in range(options.runs):
            alone, distributed = row_cost(predict, len(records)), row_cost(in_spark, len(records))
            print(json.dumps({"predict_ms": alone, "spark_ms": distributed, "ratio": distributed / alone}), flush=True)


if __name__ == "__main__":
    main()
