"""Histories that pyiceberg writes. It rewrites files for every change, and records `file://` paths."""

import pyarrow as pa
from pyiceberg.catalog.memory import InMemoryCatalog
from pyiceberg.expressions import AlwaysTrue, In
from pyiceberg.io.pyarrow import ArrowScan
from pyiceberg.types import LongType

from .history import History


class PyicebergHistory(History):
    steps = "append delete merge compact rename_column replace_column widen_column repartition repartition branch"
    properties = {}

    def __init__(self, folder, rng):
        super().__init__(folder, rng)
        catalog = InMemoryCatalog("test", warehouse=f"file://{folder}")
        catalog.create_namespace("test")
        schema = self.arrow([]).schema
        self.table = catalog.create_table("test.t", schema, f"file://{folder}/table", properties=self.properties)
        self.first_partitions(2)
        self.insert(self.new_rows(12))

    def snapshot_ids(self):
        return [snapshot.snapshot_id for snapshot in self.table.snapshots()]

    def column_ids(self, id):
        return [field.field_id for field in self.table.scan(snapshot_id=id).projection().fields]

    def ref_names(self):
        return sorted(self.table.refs())

    def read(self, id):
        return self.table.scan(snapshot_id=id).to_arrow()

    def read_ref(self, name):
        """Iceberg gives a branch the current schema, where pyiceberg's own scan takes that of the snapshot."""
        table, scan = self.table, self.table.scan().use_ref(name)
        if name.startswith("tag"):
            return scan.to_arrow()
        return ArrowScan(table.metadata, table.io, table.schema(), AlwaysTrue()).to_table(scan.plan_files())

    def insert(self, rows, branch="main"):
        self.table.append(self.arrow(rows), branch=branch)

    def delete(self):
        self.table.delete(In("id", [row["id"] for row in self.some_rows()]))

    def merge(self):
        """What `upsert` does, which itself cannot compare nested values."""
        rows = self.merge_source()
        self.table.overwrite(self.arrow(rows), In("id", [row["id"] for row in rows]))

    def compact(self):
        """pyiceberg has no compaction of its own. This leaves an empty snapshot between the two full ones."""
        self.table.overwrite(self.arrow(self.read_ref("main").to_pylist()))

    def rename(self, old, new):
        self.table.update_schema().rename_column(old, new).commit()

    def drop(self, name):
        self.table.update_schema().delete_column(name).commit()

    def add(self, name, kind):
        self.table.update_schema().union_by_name(pa.schema({name: kind})).commit()

    def widen(self, name):
        self.table.update_schema().update_column(name, LongType()).commit()

    def change_partitions(self, added, removed):
        with self.table.update_spec() as update:
            for name in removed:
                update.remove_field(name)
            for transform, column, name in added:
                update.add_field(column, transform, name)

    def add_refs(self, tag, branch):
        id = self.table.current_snapshot().snapshot_id
        self.table.manage_snapshots().create_tag(id, tag).create_branch(id, branch).commit()


class Scalars(PyicebergHistory):
    properties = {"write.avro.compression-codec": "zstd"}
    kept, passing = ["region", "day", "at", "local", "big"], ["price", "ratio", "single", "note"]
    transforms = [
        ("bucket[3]", "id"),
        ("truncate[2]", "region"),
        ("identity", "region"),
        ("year", "day"),
        ("hour", "at"),
        ("month", "local"),
        ("identity", "big"),
    ]


class Nested(PyicebergHistory):
    properties = {"write.avro.compression-codec": "snappy"}
    kept, passing = ["flag", "local"], ["bytes", "tags", "point", "counts"]
    transforms = [("identity", "flag"), ("day", "local"), ("truncate[10]", "id"), ("bucket[2]", "amount")]


SHAPES = {"scalars-zstd": Scalars, "nested-snappy": Nested}
