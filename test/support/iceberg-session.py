"""Runs each line of its input, which is Python as a JSON string, and answers with the ids of the table's snapshots."""

import json
import sys
import traceback
from pathlib import Path

import pyarrow as pa
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.io.pyarrow import _dataframe_to_data_files
from pyiceberg.table.snapshots import Operation, Summary
from pyiceberg.table.update import AddSnapshotUpdate
from pyiceberg.types import LongType

SCHEMA = pa.schema([("id", pa.int64()), ("status", pa.string())])
catalog = SqlCatalog("test", uri="sqlite:///:memory:", warehouse=sys.argv[1])
catalog.create_namespace("shop")


def create(folder, version=2):
    global table
    name = f"shop.t{len(catalog.list_tables('shop'))}"
    table = catalog.create_table(name, SCHEMA, location=folder, properties={"format-version": str(version)})


def rows(first, end, status="open"):
    return pa.table({"id": list(range(first, end)), "status": [status] * (end - first)}, SCHEMA)


def rewrite(data, operation):
    """Replaces every file in one commit. pyiceberg has no compaction, so that is an overwrite under its name."""
    with table.transaction() as transaction:
        with transaction.update_snapshot().overwrite() as overwrite:
            for task in table.scan().plan_files():
                overwrite.delete_data_file(task.file)
            for file in _dataframe_to_data_files(table.metadata, data, table.io):
                overwrite.append_data_file(file)
        transaction._updates = tuple(named(update, operation) for update in transaction._updates)


def named(update, operation):
    if not isinstance(update, AddSnapshotUpdate):
        return update
    summary = Summary(operation, **update.snapshot.summary.additional_properties)
    return AddSnapshotUpdate(snapshot=update.snapshot.model_copy(update={"summary": summary}))


def compact():
    rewrite(table.scan().to_arrow(), Operation.REPLACE)


def update(id, status):
    changed = [{**row, "status": status} if row["id"] == id else row for row in table.scan().to_arrow().to_pylist()]
    rewrite(pa.Table.from_pylist(changed, table.schema().as_arrow()), Operation.OVERWRITE)


def expire(*ids):
    """pyiceberg leaves the manifest lists, which other writers delete."""
    table.maintenance.expire_snapshots().by_ids(list(ids)).commit()
    for path in Path(table.location(), "metadata").glob("*.avro"):
        if any(path.name.startswith(f"snap-{id}-") for id in ids):
            path.unlink()


for line in sys.stdin:
    try:
        exec(json.loads(line))
        answer = {"ids": [str(snapshot.snapshot_id) for snapshot in table.refresh().snapshots()]}
    except Exception:
        answer = {"error": traceback.format_exc()}
    print(json.dumps(answer), flush=True)
