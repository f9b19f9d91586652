"""Plays the nightly loader: adds the flights up to a day to warehouse.duckdb.

The data is from the U.S. Bureau of Transportation Statistics, through the npm package vega-datasets.
"""

import argparse
from datetime import date

import duckdb

DATA = "node_modules/vega-datasets/data"
FIRST_DAY = date(2001, 4, 16)

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("day", type=date.fromisoformat, help="from 2001-04-16 to 2001-06-30; a day that is there is loaded again")
parser.add_argument("--feet", action="store_true", help="give that day's distances in feet, not miles")
options = parser.parse_args()

with duckdb.connect("warehouse.duckdb") as db:
    db.execute(f"""
        create schema if not exists raw;
        create table if not exists raw.airports as from '{DATA}/airports.csv';
        create table if not exists raw.flights as from '{DATA}/flights-3m.parquet' limit 0""")
    db.execute("delete from raw.flights where date >= ?", [options.day])
    db.execute(
        f"""
        insert into raw.flights
        select * replace (if(date >= $day, distance * $factor, distance) as distance)
        from '{DATA}/flights-3m.parquet'
        where date::date between $first and $day and date::date not in (select date::date from raw.flights)""",
        {"first": FIRST_DAY, "day": options.day, "factor": 5280 if options.feet else 1},
    )
