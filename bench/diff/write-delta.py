"""write-delta.py FOLDER BASE [EXTRA]: the Delta tables `merged` and `appended`, which share their first 100 versions.

Without EXTRA there is only `merged`, and its `id` is text, such as ORD-0000000042.
"""

import os
import shutil
import sys

import pyarrow.compute as pc
import pyarrow.parquet as pq
from deltalake import DeltaTable, write_deltalake

folder, base, *extra = sys.argv[1:]
merged, appended = f"{folder}/merged", f"{folder}/appended"
size = pq.read_metadata(base).num_rows // 100

for part in range(100):
    rows = pq.read_table(base, filters=[("id", ">=", part * size), ("id", "<", (part + 1) * size)])
    if not extra:
        ids = pc.utf8_lpad(pc.cast(rows["id"], "string"), 10, "0")
        rows = rows.set_column(0, "id", pc.binary_join_element_wise("ORD", ids, "-"))
    write_deltalake(merged, rows, mode="append")
if extra:
    shutil.copytree(merged, appended, copy_function=os.link)
    write_deltalake(appended, pq.read_table(*extra), mode="append")

# Every tenth row of the last file.
updates = rows.take(list(range(0, size, 10)))
updates = updates.set_column(updates.column_names.index("quantity"), "quantity", pc.negate(updates["quantity"]))
merge = DeltaTable(merged).merge(updates, "old.id = new.id", source_alias="new", target_alias="old")
metrics = merge.when_matched_update_all().when_not_matched_insert_all().execute()
assert metrics["num_target_files_removed"] == 1, metrics
