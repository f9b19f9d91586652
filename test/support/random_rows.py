"""What the random histories of every table format share: their rows, and diffs that are counted in plain Python."""

from collections import Counter
from datetime import date, datetime, timezone
from decimal import Decimal

import pyarrow as pa

TIMES = [datetime(1969, 12, 31, 23, 59, 59, 999999), datetime(2024, 2, 29), datetime(2026, 3, 29, 2, 30, 0, 1)]
COLUMNS = {
    "amount": (pa.int32(), [0, 1, -7, 500]),
    "region": (pa.string(), ["eu", "a b+c", "x=1/y", "100%2F", "null", "it's", "é[1]*?#:", "日本"]),
    "day": (pa.date32(), [date(1, 1, 1), date(1969, 12, 31), date(9999, 12, 31)]),
    "at": (pa.timestamp("us", "UTC"), [time.replace(tzinfo=timezone.utc) for time in TIMES]),
    "local": (pa.timestamp("us"), TIMES),
    "flag": (pa.bool_(), [True, False]),
    "tiny": (pa.int8(), [-128, 0, 127]),
    "big": (pa.int64(), [-(2**63), 2**53, 2**53 + 1]),
    "rate": (pa.decimal128(5, 2), [Decimal("0.05"), Decimal("999.99")]),
    "price": (pa.decimal128(38, 10), [Decimal("-0.0000000001"), Decimal("12345678901234567.0123456789")]),
    "ratio": (pa.float64(), [0.1, 0.1 + 2**-56, float("nan"), float("-inf")]),
    "single": (pa.float32(), [0.1, -2.5]),
    "note": (pa.string(), ["", " ", "NULL", "line\nbreak", "🙂"]),
    "bytes": (pa.binary(), [b"", b"\x00", b"\xff\xfe"]),
    "tags": (pa.list_(pa.string()), [[], [None], ["a", "b"], ["b", "a"]]),
    "point": (pa.struct({"x": pa.int32(), "y": pa.string()}), [{"x": None, "y": None}, {"x": 1, "y": "a"}]),
    "counts": (pa.map_(pa.string(), pa.int64()), [[], [("a", None)], [("a", 1), ("b", 2)]]),
}
FAR_DIFFS = 3


class RandomRows:
    def __init__(self, rng, names):
        self.rng, self.next_id = rng, 0
        self.columns = {name: COLUMNS[name] for name in names}

    def new_rows(self, count, **fixed):
        """Some differ only in their id, so that a diff without it meets copies."""
        rows = []
        for _ in range(count):
            values = {name: self.rng.choice([None, *pool]) for name, (_, pool) in self.columns.items()}
            if rows and self.rng.random() < 0.3:
                values = rows[-1]
            rows.append({**values, **fixed, "id": self.next_id})
            self.next_id += 1
        return rows

    def arrow(self, rows):
        types = {name: kind for name, (kind, _) in self.columns.items()}
        return pa.Table.from_pylist(rows, pa.schema({"id": pa.int64(), **types}))


def describe_versions(tables, rng, ids=None):
    """Each version, and the diffs of all neighbours and of some far pairs. `ids` has each version's column ids."""

    def diff(a, b):
        before = tables[a].column_names
        names = dict(zip(ids[b], tables[b].column_names)) if ids else {}
        after = [names.get(id, name) for id, name in zip(ids[a], before)] if ids else before
        renamed = [{"from": old, "to": new} for old, new in zip(before, after) if old != new]
        counts = count_diffs(tables[a].rename_columns(after), tables[b], rng.choice([[], ["id"]]))
        return {"left": a, "right": b, "renamedColumns": renamed, **counts}

    last = len(tables) - 1
    pairs = [(version, version + 1) for version in range(last)]
    pairs += [(0, last), *(rng.sample(range(last + 1), 2) for _ in range(FAR_DIFFS))]
    diffs = [diff(a, b) for a, b in pairs]
    return {"versions": [{"rows": table.num_rows, "columns": table.column_names} for table in tables], "diffs": diffs}


def count_diffs(left, right, exclude):
    """Values are compared by `repr`, under which NaN equals NaN and an integer has no width."""
    names = [name for name in left.column_names if name in right.column_names]
    sides = [[{name: repr(row[name]) for name in names} for row in side.to_pylist()] for side in (left, right)]
    old, new = (Counter(tuple(row[name] for name in names if name not in exclude) for row in side) for side in sides)
    return {
        "addedColumns": [name for name in right.column_names if name not in names],
        "removedColumns": [name for name in left.column_names if name not in names],
        "keyed": count_by_id(*sides),
        "exclude": exclude,
        "multiset": {"added": (new - old).total(), "removed": (old - new).total(), "unchanged": (old & new).total()},
    }


def count_by_id(left, right):
    """None where the id is no key."""
    before, after = ({row["id"]: row for row in side} for side in (left, right))
    if len(before) < len(left) or len(after) < len(right):
        return None
    changes = [[name for name in row if row[name] != after[id][name]] for id, row in before.items() if id in after]
    return {
        "added": len(after) - len(changes),
        "removed": len(before) - len(changes),
        "changed": len(changes) - changes.count([]),
        "unchanged": changes.count([]),
        "changedByColumn": Counter(name for changed in changes for name in changed),
    }
