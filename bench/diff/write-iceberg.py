"""write-iceberg.py FOLDER BASE: the Iceberg table `merged`, which is BASE in 100 appends and then a merge.

`before.json` and `after.json` have the id and the data files of the snapshots on either side of the merge.
"""

import json
import os
import sys

import pyarrow.compute as pc
import pyarrow.parquet as pq
from pyiceberg.catalog.memory import InMemoryCatalog

folder, base = sys.argv[1:]
size = pq.read_metadata(base).num_rows // 100
catalog = InMemoryCatalog("bench", warehouse=folder)
catalog.create_namespace("bench")
table = catalog.create_table("bench.merged", pq.read_schema(base), location=f"{folder}/merged")


def describe(name):
    files = {os.path.relpath(task.file.file_path, folder) for task in table.scan().plan_files()}
    with open(f"{folder}/{name}.json", "w") as out:
        json.dump({"id": str(table.current_snapshot().snapshot_id), "files": sorted(files)}, out)
    return files


for part in range(100):
    rows = pq.read_table(base, filters=[("id", ">=", part * size), ("id", "<", (part + 1) * size)])
    table.append(rows)
before = describe("before")

# Every tenth row of the last file.
updates = rows.take(list(range(0, size, 10)))
updates = updates.set_column(updates.column_names.index("quantity"), "quantity", pc.negate(updates["quantity"]))
table.upsert(updates, join_cols=["id"])
assert len(before - describe("after")) == 1
