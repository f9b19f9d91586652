"""iceberg-history.py FOLDER WRITER SEED ROUNDS

Has `spark` or `pyiceberg` write a random history for each of its shapes to FOLDER/SHAPE/table, and each snapshot's rows,
as that writer reads them, to FOLDER/SHAPE/vN.parquet. FOLDER/SHAPE/history.json has the snapshots, and diffs between
them that are counted in plain Python. Spark also writes the tables of `special_tables.py`.
"""

import json
import random
import sys

import pyarrow.parquet as pq
from random_rows import describe_versions


def record(history, rounds):
    history.play(rounds)
    ids = history.snapshot_ids()
    tables = [history.read(id) for id in ids]
    for version, table in enumerate(tables):
        pq.write_table(table, f"{history.folder}/v{version}.parquet")
    refs = history.ref_names()
    for name in refs:
        pq.write_table(history.read_ref(name), f"{history.folder}/{name}.parquet")
    described = describe_versions(tables, history.rng, [history.column_ids(id) for id in ids])
    for version, id in zip(described["versions"], ids):
        version["id"] = str(id)
    with open(f"{history.folder}/history.json", "w") as out:
        json.dump({**described, "refs": refs}, out)


def main(folder, writer, seed, rounds):
    def record_all(shapes, *context):
        for name, shape in shapes.items():
            record(shape(f"{folder}/{name}", random.Random(f"{name} {seed}"), *context), int(rounds))

    if writer == "pyiceberg":
        from iceberg_writers.with_pyiceberg import SHAPES

        record_all(SHAPES)
    else:
        from iceberg_writers.jvm import Jvm
        from iceberg_writers.special_tables import write_special_tables
        from iceberg_writers.with_spark import SHAPES

        jvm = Jvm(folder)
        write_special_tables(jvm)
        record_all(SHAPES, jvm)


main(*sys.argv[1:])
