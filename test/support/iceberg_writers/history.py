"""The random choices of a history, whichever writer carries them out."""

import os

import pyarrow as pa
from random_rows import COLUMNS, RandomRows


class History(RandomRows):
    # The columns that stay, those that come and go, and the partition fields as (transform, column).
    kept, passing, transforms = [], [], []
    steps = ""

    def __init__(self, folder, rng):
        super().__init__(rng, ["amount", *self.kept, *self.passing])
        os.makedirs(folder)
        self.folder, self.partitions, self.names_given = folder, [], 0

    def play(self, rounds):
        self.take(self.steps, rounds)

    def take(self, steps, rounds=1):
        steps = steps.split() * rounds
        for step in self.rng.sample(steps, len(steps)):
            getattr(self, step)()

    def new_name(self, stem):
        self.names_given += 1
        return f"{stem}_{self.names_given}"

    def some_rows(self):
        rows = sorted({row["id"]: row for row in self.read_ref("main").to_pylist()}.items())
        return [row for _, row in self.rng.sample(rows, (len(rows) + 2) // 3)]

    def merge_source(self):
        """An updated row may move to another partition."""
        return [{**self.new_rows(1)[0], "id": row["id"]} for row in self.some_rows()] + self.new_rows(3)

    def append(self):
        self.insert(self.new_rows(self.rng.randint(4, 10)))

    def passing_column(self):
        return self.rng.choice([name for name in self.columns if name not in ["amount", *self.kept]])

    def rename_column(self):
        old = self.passing_column()
        new = self.new_name(old)
        self.columns = {new if name == old else name: column for name, column in self.columns.items()}
        self.rename(old, new)
        self.append()

    def replace_column(self):
        """The new column has the old one's name and none of its values."""
        name = self.passing_column()
        column = self.columns.pop(name)
        self.drop(name)
        if self.rng.random() < 0.5:
            self.append()
        self.columns[name] = column
        self.add(name, column[0])
        self.append()

    def widen_column(self):
        self.columns["amount"] = (pa.int64(), [*COLUMNS["amount"][1], 2**40])
        self.widen("amount")
        self.append()

    def free_transform(self):
        taken = [column for _, column, _ in self.partitions]
        transform, column = self.rng.choice([each for each in self.transforms if each[1] not in taken])
        return transform, column, column if transform == "identity" else self.new_name("part")

    def first_partitions(self, count):
        for _ in range(count):
            self.partitions.append(self.free_transform())
        self.change_partitions(self.partitions, [])

    def repartition(self):
        added = self.free_transform()
        removed = [self.partitions.pop(0)] if len(self.partitions) > 1 else []
        self.partitions.append(added)
        self.change_partitions([added], [name for _, _, name in removed])
        self.append()

    def branch(self):
        tag, branch = self.new_name("tag"), self.new_name("branch")
        self.add_refs(tag, branch)
        self.insert(self.new_rows(3), branch)
