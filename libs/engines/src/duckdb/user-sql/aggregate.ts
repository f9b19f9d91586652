import { DuckDBTypeId } from '@duckdb/node-api';
import { sql, type Engine, type Sql } from '#engine';
import { DriftlineError, type Total } from '#model';
import type { Aggregate } from '#query';
import type { Table } from '#sources';
import { compileExpression, reasonOf } from './compile.js';
import { invalidExpression, type Usage } from './usage.js';

const { TINYINT, SMALLINT, INTEGER, BIGINT, HUGEINT, UTINYINT, USMALLINT, UINTEGER, UBIGINT, UHUGEINT } = DuckDBTypeId;
const { DECIMAL, BIGNUM, FLOAT, DOUBLE } = DuckDBTypeId;
const SIGNED = [TINYINT, SMALLINT, INTEGER, BIGINT, HUGEINT, BIGNUM];
const EXACT = [...SIGNED, UTINYINT, USMALLINT, UINTEGER, UBIGINT, UHUGEINT, DECIMAL];

/**
 * An aggregate's value over the table or, given the table's rows with a column `segment`, over each segment in order.
 * Throws a `DriftlineError` that names the setting.
 */
export async function aggregateTable(
  engine: Engine,
  table: Table,
  { sql: text, setting, mask }: Aggregate,
  segmented?: Sql,
): Promise<Total[]> {
  const usage: Usage = { kind: 'aggregate', setting };
  const scope = { uri: table.pin.uri, columns: table.columns, mask, usage };
  try {
    const { expression, withInputs } = await compileExpression(engine, text, scope);
    const rows = withInputs(segmented ?? table.relation());
    const groups = segmented ? sql`group by segment order by segment` : sql`group by ()`;
    const probe = await engine.read(sql`select ${expression} from ${rows} ${groups} limit 0`);
    const exact = EXACT.includes(probe.columnTypeId(0));
    if (!exact && ![FLOAT, DOUBLE].includes(probe.columnTypeId(0))) {
      throw invalidExpression(usage, `gives ${probe.columnType(0).toString()}, not a number`);
    }
    const found = await engine.rows<Pick<Total, 'digits'>>(
      sql`select ${expression}::varchar as digits from ${rows} ${groups}`,
    );
    return found.map(({ digits }) => ({ digits, exact }));
  } catch (error) {
    engine.signal?.throwIfAborted();
    if (error instanceof DriftlineError && error.message.startsWith(`"${setting}"`)) throw error;
    throw invalidExpression(usage, `fails on ${table.pin.uri} (${reasonOf(error)})`, error);
  }
}
