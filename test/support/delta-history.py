"""delta-history.py FOLDER SHAPE SEED

Has delta-rs write a random history to FOLDER/table, and each version's rows, as delta-rs reads them, to
FOLDER/vN.parquet. Prints the versions, and diffs between them that are counted here in plain Python.
"""

import json
import random
import sys
from collections import Counter

import pyarrow as pa
import pyarrow.parquet as pq
from deltalake import DeltaTable, QueryBuilder, write_deltalake
from random_rows import COLUMNS, RandomRows, describe_versions

# Partition columns, other columns, and table properties.
SHAPES = {
    "scalars": ([], ["region", "day", "at", "local", "flag", "tiny", "big", "price", "ratio", "single", "note"], {}),
    "nested": (["flag"], ["bytes", "tags", "point", "counts"], {"delta.enableChangeDataFeed": "true"}),
    "text-partitions": (["region"], ["ratio", "note"], {"delta.checkpointInterval": "4"}),
    "typed-partitions": (["tiny", "day", "at", "local", "rate"], ["note"], {}),
}


class History(RandomRows):
    def __init__(self, path, shape, rng):
        self.path = path
        self.partitions, others, properties = SHAPES[shape]
        super().__init__(rng, ["amount", *others, *self.partitions])
        self.write(self.new_rows(12), partition_by=self.partitions or None, configuration=properties)

    def table(self):
        return DeltaTable(self.path)

    def write(self, rows, **options):
        write_deltalake(self.path, self.arrow(rows), **options)

    def some_rows(self):
        rows = sorted(read(self.table()).to_pylist(), key=lambda row: row["id"])
        return self.rng.sample(rows, (len(rows) + 1) // 2)

    def delete_repeated_ids(self):
        """In deltalake 1.5.0 a merge leaves the old rows in a partition whose folder has an escaped name."""
        ids = Counter(read(self.table())["id"].to_pylist())
        repeated = [str(id) for id, copies in ids.items() if copies > 1]
        if repeated:
            self.table().delete(f"id in ({', '.join(repeated)})")

    def append(self):
        self.write(self.new_rows(self.rng.randint(1, 8)), mode="append")

    def delete(self):
        self.table().delete(f"id % 4 = {self.rng.randrange(4)}")

    def update(self):
        self.table().update({"amount": "coalesce(amount, 0) + 1"}, predicate=f"id % 3 = {self.rng.randrange(3)}")

    def merge(self):
        """An updated row may move to another partition."""
        rows = [{**self.new_rows(1)[0], "id": row["id"]} for row in self.some_rows()] + self.new_rows(3)
        merge = self.table().merge(self.arrow(rows), "s.id = t.id", source_alias="s", target_alias="t")
        merge.when_matched_delete("s.id % 5 = 0").when_matched_update_all().when_not_matched_insert_all().execute()

    def overwrite(self):
        self.write(self.some_rows() + self.new_rows(6), mode="overwrite")

    def overwrite_part(self):
        name = (self.partitions or ["amount"])[0]
        value = self.rng.choice(self.columns[name][1])
        literal = "'" + value.replace("'", "''") + "'" if isinstance(value, str) else value
        self.write(self.new_rows(3, **{name: value}), mode="overwrite", predicate=f"{name} = {literal}")

    def compact(self):
        twins = self.new_rows(1)[0]
        for _ in range(2):
            self.write(self.new_rows(1, **twins), mode="append")
        self.table().optimize.compact()

    def restore(self):
        table = self.table()
        if table.version() > 0:
            table.restore(self.rng.randrange(table.version()))
            schema = read(self.table()).schema
            self.columns = {field.name: (field.type, pool_of(field.name)) for field in schema if field.name != "id"}

    def checkpoint(self):
        self.table().create_checkpoint()

    def add_column(self):
        name = self.rng.choice([name for name in COLUMNS if name not in self.columns])
        self.columns[name] = COLUMNS[name]
        self.write(self.new_rows(3), mode="append", schema_mode="merge")

    def replace_schema(self):
        """Drops one column and widens another."""
        rows = self.some_rows()
        del self.columns[self.rng.choice([name for name in self.columns if name not in ["amount", *self.partitions]])]
        self.columns["amount"] = (pa.int64(), pool_of("amount"))
        self.write(rows + self.new_rows(4), mode="overwrite", schema_mode="overwrite")


def pool_of(name):
    return COLUMNS[name][1]


def read(table):
    query = QueryBuilder()
    # With more than one partition, deltalake 1.5.0 can give wrong rows.
    query.execute("SET datafusion.execution.target_partitions=1").read_all()
    rows = pa.table(query.register("t", table).execute("select * from t").read_all())
    schema = pa.schema(table.schema().to_arrow())
    return rows.select(schema.names).cast(schema)


def main(folder, shape, seed):
    rng = random.Random(f"{shape} {seed}")
    history = History(f"{folder}/table", shape, rng)
    steps = "append delete update merge overwrite overwrite_part compact restore checkpoint add_column replace_schema"
    for step in rng.sample(steps.split(), len(steps.split())):
        getattr(history, step)()
        history.delete_repeated_ids()

    last = history.table().version()
    tables = [read(DeltaTable(history.path, version=version)) for version in range(last + 1)]
    for version, table in enumerate(tables):
        pq.write_table(table, f"{folder}/v{version}.parquet")
    json.dump(describe_versions(tables, rng), sys.stdout)


main(*sys.argv[1:])
