// Compares `auto` with the fixed 10% rule. Usage: node bench/rules.js [flights-3m.parquet of vega-datasets]
import { DuckDBInstance } from '@duckdb/node-api';
import { judgeNode } from '../dist/libs/rules/src/index.js';
import { AUTO, planted, replay, scoreOf, seriesOf } from './rules-series.js';

const print = (line) => process.stdout.write(`${line}\n`);

function compare(name, series) {
  const cells = [AUTO, {}].flatMap((rules) =>
    Object.values(scoreOf(series.map((days) => replay(judgeNode, days, rules)))),
  );
  print(`| ${name} | ${cells.map((share) => `${share.toFixed(1)}%`).join(' | ')} |`);
}

print('| Series | `auto` caught | `auto` false alarms | 10% caught | 10% false alarms |\n|-|-|-|-|-|');
for (const percent of [1, 3, 5, 8])
  compare(
    `${percent}% noise`,
    Array.from({ length: 30 }, (_, index) => seriesOf(1000 * percent + index, percent / 100)),
  );

if (process.argv[2]) {
  const connection = await (await DuckDBInstance.create()).connect();
  const query = `select epoch_ms(date::date), count(*) from read_parquet($1) where date < '2001-07-01' group by 1 order by 1`;
  const counts = (await connection.runAndReadAll(query, [process.argv[2]])).getRows();
  const flights = () => counts.map(([at, rows]) => ({ at: Number(at), rows: Number(rows) }));
  let state = 1;
  compare('US flights', [planted(flights(), () => (state = (state * 48271) % 2147483647) / 2147483647)]);
  const alarms = replay(judgeNode, flights(), AUTO).filter(({ alarm }) => alarm);
  print('\nWith nothing planted: ' + alarms.map(({ at }) => new Date(at).toISOString().slice(5, 10)).join(' '));
}
