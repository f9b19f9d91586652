"""Histories that Spark's SQL writes, with Iceberg's Java API for what SQL cannot say."""

import os
from uuid import uuid4

import pyarrow.parquet as pq
from random_rows import COLUMNS

from .history import History
from .jvm import each


class SparkHistory(History):
    properties = {}
    first_fields = 2

    def __init__(self, folder, rng, jvm):
        super().__init__(folder, rng)
        self.jvm, self.shape = jvm, os.path.basename(folder)
        self.name = f"lake.`{self.shape}`.table"
        schema = jvm.spark.table(self.source([])).schema()
        self.types = {field.name(): field.dataType().sql() for field in schema.fields()}
        properties = ", ".join(f"'{name}' = '{value}'" for name, value in self.properties.items())
        jvm.sql(f"create table {self.name} ({schema.toDDL()}) using iceberg tblproperties ({properties})")
        self.first_partitions(self.first_fields)
        self.insert(self.new_rows(24))

    def table(self):
        return self.jvm.load(self.shape)

    def scratch(self):
        return f"{self.jvm.folder}/spark/{uuid4()}"

    def source(self, rows):
        path = self.scratch()
        pq.write_table(self.arrow(rows), path)
        return f"parquet.`{path}`"

    def snapshot_ids(self):
        return [snapshot.snapshotId() for snapshot in each(self.table().snapshots())]

    def column_ids(self, id):
        table = self.table()
        schema = table.schemas().get(table.snapshot(id).schemaId())
        return [field.fieldId() for field in each(schema.columns())]

    def ref_names(self):
        return sorted(self.table().refs().keySet())

    def select(self, relation):
        path = self.scratch()
        self.jvm.sql(f"select * from {relation}").coalesce(1).write().parquet(path)
        return pq.read_table(path).replace_schema_metadata()

    def read(self, id):
        return self.select(f"{self.name} version as of {id}")

    def read_ref(self, name):
        return self.select(f"{self.name} version as of '{name}'" if name != "main" else self.name)

    def insert(self, rows, branch="main"):
        target = self.name if branch == "main" else f"{self.name}.branch_{branch}"
        self.jvm.sql(f"insert into {target} select * from {self.source(rows)}")

    def delete(self):
        self.jvm.sql(f"delete from {self.name} where id % 5 = {self.rng.randrange(5)}")

    def update(self):
        self.jvm.sql(f"update {self.name} set amount = coalesce(amount, 0) + 1 where id % 4 = {self.rng.randrange(4)}")

    def merge(self):
        self.jvm.sql(f"""merge into {self.name} t using {self.source(self.merge_source())} s on s.id = t.id
            when matched and s.id % 3 = 0 then delete when matched then update set * when not matched then insert *""")

    def actions(self):
        return self.jvm.iceberg.spark.actions.SparkActions.get(self.jvm.spark)

    def compact(self):
        self.actions().rewriteDataFiles(self.table()).option("rewrite-all", "true").execute()

    def rewrite_manifests(self):
        """Entries then carry their own sequence numbers, which they had inherited."""
        self.actions().rewriteManifests(self.table()).execute()

    def roll_back(self):
        table = self.table()
        parent = table.currentSnapshot().parentId()
        if parent is not None:
            table.manageSnapshots().rollbackTo(parent).commit()

    def rename(self, old, new):
        self.types[new] = self.types[old]
        self.jvm.sql(f"alter table {self.name} rename column `{old}` to `{new}`")

    def drop(self, name):
        self.jvm.sql(f"alter table {self.name} drop column `{name}`")

    def add(self, name, _):
        self.jvm.sql(f"alter table {self.name} add column `{name}` {self.types[name]}")

    def widen(self, name):
        self.jvm.sql(f"alter table {self.name} alter column `{name}` type bigint")

    def change_partitions(self, added, removed):
        iceberg, update = self.jvm.iceberg, self.table().updateSpec()
        for name in removed:
            update.removeField(name)
        for transform, column, name in added:
            term = iceberg.expressions.Expressions.transform(column, iceberg.transforms.Transforms.fromString(transform))
            update.addField(name, term)
        update.commit()

    def add_refs(self, tag, branch):
        table = self.table()
        id = table.currentSnapshot().snapshotId()
        table.manageSnapshots().createTag(tag, id).createBranch(branch, id).commit()


class CopyOnWrite(SparkHistory):
    """In version 1 a partition field that is removed stays, with the transform `void`."""

    properties = {"format-version": 1}
    steps = "append delete update merge compact rename_column replace_column widen_column repartition branch roll_back"
    kept, passing = ["region", "day", "at", "rate"], ["bytes", "tags", "point", "counts"]
    transforms = [("truncate[1]", "region"), ("month", "day"), ("day", "at"), ("identity", "rate"), ("identity", "amount")]


class MergeOnRead(SparkHistory):
    """Position deletes, and after an upgrade deletion vectors beside them."""

    properties = {f"write.{command}.mode": "merge-on-read" for command in ["delete", "update", "merge"]}
    kept, passing = ["flag", "local"], ["price", "ratio", "note"]
    transforms = [("bucket[2]", "id"), ("identity", "flag"), ("year", "local"), ("truncate[1000]", "amount")]
    first_fields = 1

    def play(self, rounds):
        self.take("append merge repartition rename_column", rounds)
        # One file of deletes then names several data files, and outlives a vector for one of them.
        self.table().updateProperties().set("write.delete.granularity", "partition").commit()
        self.take("delete update")
        self.table().updateProperties().set("format-version", "3").commit()
        self.delete_one()
        self.take("delete update merge compact add_default", rounds)

    def delete_one(self):
        self.jvm.sql(f"delete from {self.name} where id + 0 = {self.some_rows()[0]['id']}")

    def add_default(self):
        name, iceberg = self.new_name("note"), self.jvm.iceberg
        default = iceberg.expressions.Expressions.lit("it's the default")
        self.table().updateSchema().addColumn(name, iceberg.types.Types.StringType.get(), default).commit()
        self.columns[name], self.types[name] = COLUMNS["note"], "string"
        self.append()


class EqualityDeletes(SparkHistory):
    """Written as Flink's sink writes them. The table starts with no partitions, and that spec's deletes reach all."""

    properties = {"write.delete.mode": "merge-on-read"}
    kept, passing = ["region", "flag", "day"], ["note"]
    transforms = [("identity", "flag"), ("bucket[2]", "id"), ("year", "day")]
    first_fields = 0

    def play(self, rounds):
        self.upsert()
        self.repartition()
        self.compact()
        self.take("upsert upsert delete_nulls delete_everywhere delete widen_column rewrite_manifests", rounds)
        # An upsert now leaves the old spec's rows, so ids repeat.
        self.repartition()
        self.upsert()
        self.take("delete_nulls delete_everywhere")

    def records(self, table):
        records = each(self.jvm.iceberg.data.IcebergGenerics.read(table).build())
        records = sorted(records, key=lambda record: record.getField("id"))
        return self.rng.sample(records, len(records))

    def upsert(self):
        """A delete does not reach the row that is committed with it, nor the rows of an older spec's partitions."""
        table = self.table()
        delta = table.newRowDelta()
        for record in self.records(table)[:4]:
            delta.addDeletes(self.delete_file(table, table.spec(), record, ["id"]))
            record.setField("region", self.rng.choice([None, *self.columns["region"][1]]))
            delta.addRows(self.jvm.data_file(table, [record]))
        delta.commit()

    def delete_nulls(self):
        self.delete_equal(self.table().spec(), ["region"])

    def delete_everywhere(self):
        self.delete_equal(self.table().specs().get(0), ["amount", "region"])

    def delete_equal(self, spec, key):
        self.insert(self.new_rows(6, region=None))
        table = self.table()
        records = self.records(table)
        delta = table.newRowDelta()
        for record in [records[0], next(record for record in records if record.getField("region") is None)]:
            delta.addDeletes(self.delete_file(table, spec, record, key))
        delta.commit()

    def delete_file(self, table, spec, record, key):
        jvm, schema = self.jvm, table.schema()
        ids = jvm.array(jvm.gateway.jvm.int, [schema.findField(name).fieldId() for name in key])
        # As in Flink outside its upsert mode, the file has the whole row and not the key alone.
        factory = jvm.iceberg.data.GenericAppenderFactory(schema, spec, ids, schema, None)
        return jvm.write(factory.newEqDeleteWriter, table, spec, [record]).toDeleteFile()


SHAPES = {"copy-on-write": CopyOnWrite, "merge-on-read": MergeOnRead, "equality-deletes": EqualityDeletes}
