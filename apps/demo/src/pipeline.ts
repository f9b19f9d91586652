import { literal, sql, type Sql } from '#engine';

export interface DemoNode {
  name: string;
  table: string;
  /** Without one, it comes from the query's GROUP BY. */
  key?: string[];
  dependsOn: string[];
  query: Sql;
}

/** The second run has one more day of orders, whose prices are 100 times too high. It also has two edits, one harmless. */
export type DemoRun = 'first' | 'second';

const ORDERS_A_DAY = 400;
const SOUND_ORDERS = 30 * ORDERS_A_DAY;

const ORDERS = {
  first: sql`select id, day, customer_id, quantity,
       (price_cents / 100)::decimal(9, 2) as price
from raw_orders`,
  // It rewrites the very column that goes wrong, so only a replay can clear it.
  second: sql`with priced as (
  select *, price_cents * 0.01 as amount from raw_orders
)
select id, day, customer_id, quantity, amount::decimal(9, 2) as price
from priced`,
};

/** A shop's pipeline, inputs first. A table without `.parquet` is a Delta table. */
export function demoNodes(run: DemoRun): DemoNode[] {
  const orders = run === 'first' ? SOUND_ORDERS : SOUND_ORDERS + ORDERS_A_DAY;
  return [
    {
      name: 'raw_orders',
      table: 'lake/raw_orders.parquet',
      key: ['id'],
      dependsOn: [],
      // One order in six is a guest's, and has no customer.
      query: sql`select i + 1 as id, date '2026-11-01' + (i // ${literal(ORDERS_A_DAY)})::int as day,
        if(i % 6 = 0, null, 1 + i * 7919 % 500) as customer_id, (1 + i * 31 % 4)::int as quantity,
        ((199 + i * 104729 % 9800) * if(i < ${literal(SOUND_ORDERS)}, 1, 100))::int as price_cents
        from range(${literal(orders)}) t(i)`,
    },
    {
      name: 'customers',
      table: 'lake/customers.parquet',
      key: ['id'],
      dependsOn: [],
      query: sql`select i + 1 as id, ['BR', 'DE', 'FR', 'JP', 'US'][1 + i % 5] as country from range(500) t(i)`,
    },
    { name: 'orders', table: 'lake/orders', key: ['id'], dependsOn: ['raw_orders'], query: ORDERS[run] },
    {
      name: 'revenue',
      table: 'lake/revenue.parquet',
      dependsOn: ['orders'],
      query: sql`select day, sum(quantity * price) as sales from orders group by day`,
    },
    {
      name: 'shipments',
      table: 'lake/shipments.parquet',
      key: ['id'],
      dependsOn: ['orders', 'customers'],
      query: sql`select o.id, o.day, c.country
from orders o
${run === 'first' ? sql`left join` : sql`join`} customers c on c.id = o.customer_id`,
    },
  ];
}
