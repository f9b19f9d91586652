"""peers.py PEER LEFT RIGHT: prints the rows added, removed and changed by `id`, with Driftline's float tolerance.

A side is a Parquet or CSV file, a Delta table's FOLDER@vN, or a JSON file that lists an Iceberg snapshot's files, which
spares the peer the manifests. Each peer imports only what it uses, and also counts the changes of each column where
that takes no second pass. The peer `duckdb` also takes `--key COLUMN` and `--where SQL`.
"""

import json
import os
import sys

RTOL, ATOL = 1e-12, 1e-12


def duckdb_join(left, right, key="id", where=None):
    import duckdb

    read = duckdb.read_csv if left[0].endswith(".csv") else duckdb.read_parquet
    old, new = read(left), read(right)
    if where:
        old, new = old.filter(where), new.filter(where)
    flags = {}
    for column, kind in zip(old.columns, old.types):
        if column == key:
            continue
        a, b = f"a.{column}", f"b.{column}"
        near = f" and (abs({a} - {b}) <= {ATOL} + {RTOL} * abs({b})) is not true" if kind == "DOUBLE" else ""
        flags[column] = f"{a} is distinct from {b}{near} as {column}"
    query = f"""
        with pairs as (
            select a.{key} is null as added, b.{key} is null as removed, {", ".join(flags.values())}
            from old a full outer join new b on a.{key} = b.{key})
        select count_if(added), count_if(removed),
            {", ".join(f"count_if(not added and not removed and ({test}))" for test in [" or ".join(flags), *flags])}
        from pairs"""
    return duckdb.sql(query).fetchall()[0][:3]


def scans(*sides):
    import polars

    return [polars.scan_parquet(files) for files in sides]


def polars_join(left, right):
    import polars as pl

    old, new = scans(left, right)
    paired = pl.col("id").is_not_null() & pl.col("id_new").is_not_null()
    flags = {}
    for column, kind in list(old.collect_schema().items())[1:]:
        a, b = pl.col(column), pl.col(f"{column}_new")
        flags[column] = paired & a.ne_missing(b)
        if kind.is_float():
            flags[column] &= ((a - b).abs() > ATOL + RTOL * b.abs()).fill_null(True)
    counts = old.join(new, on="id", how="full", suffix="_new").select(
        added=pl.col("id").null_count(),
        removed=pl.col("id_new").null_count(),
        changed=pl.any_horizontal(flags.values()).sum(),
        **{column: flag.sum() for column, flag in flags.items()},
    )
    return counts.collect(engine="streaming").row(0)[:3]


def pudl(left, right):
    from pudl_diff.rows import compare_rows_with_pk

    found = compare_rows_with_pk(*scans(left, right), ["id"], rtol=RTOL, atol=ATOL)
    counts = found.pk_diff.only_in_right_count, found.pk_diff.only_in_left_count, found.changed_row_count
    found.cleanup()
    return counts


def diffly(left, right):
    from diffly import compare_frames

    found = compare_frames(*scans(left, right), primary_key="id", abs_tol=ATOL, rel_tol=RTOL)
    return found.num_rows_right_only(), found.num_rows_left_only(), found.num_rows_joined_unequal()


def datacompy(left, right):
    from datacompy import PolarsCompare

    found = PolarsCompare(*(scan.collect() for scan in scans(left, right)), ["id"], abs_tol=ATOL, rel_tol=RTOL)
    changed = found.intersect_rows.height - found.count_matching_rows()
    return found.df2_unq_rows.height, found.df1_unq_rows.height, changed


def data_files(side):
    if side.endswith((".parquet", ".csv")):
        return [side]
    if side.endswith(".json"):
        with open(side) as listing:
            return [os.path.join(os.path.dirname(side), file) for file in json.load(listing)["files"]]
    from deltalake import DeltaTable

    folder, _, version = side.rpartition("@v")
    return DeltaTable(folder, version=int(version)).file_uris()


PEERS = {"duckdb": duckdb_join, "polars": polars_join, "pudl-diff": pudl, "diffly": diffly, "datacompy": datacompy}
peer, sides, flags = sys.argv[1], sys.argv[2:4], sys.argv[4:]
options = {flag.removeprefix("--"): value for flag, value in zip(flags[::2], flags[1::2])}
added, removed, changed = (int(count) for count in PEERS[peer](*map(data_files, sides), **options))
print(json.dumps({"added": added, "removed": removed, "changed": changed}))
