import { literal, sql, type Sql } from '#engine';

export interface DemoNode {
  name: string;
  table: string;
  key: string[];
  dependsOn: string[];
  query: Sql;
}

export interface DemoRun {
  /** How many days of orders have arrived. */
  days: number;
  /** Whether `orders` forgets that prices arrive in cents. */
  faulty: boolean;
}

/** A shop's pipeline, inputs first. A table without `.parquet` is a Delta table. */
export function demoNodes({ days, faulty }: DemoRun): DemoNode[] {
  const price = faulty ? sql`price_cents` : sql`price_cents / 100`;
  return [
    {
      name: 'raw_orders',
      table: 'lake/raw_orders.parquet',
      key: ['id'],
      dependsOn: [],
      query: sql`select i + 1 as id, date '2026-11-01' + (i // 400)::int as day, 1 + i * 7919 % 500 as customer_id,
        (1 + i * 31 % 4)::int as quantity, (199 + i * 104729 % 9800)::int as price_cents
        from range(${literal(days * 400)}) t(i)`,
    },
    {
      name: 'customers',
      table: 'lake/customers.parquet',
      key: ['id'],
      dependsOn: [],
      query: sql`select i + 1 as id, ['BR', 'DE', 'FR', 'JP', 'US'][1 + i % 5] as country from range(500) t(i)`,
    },
    {
      name: 'orders',
      table: 'lake/orders',
      key: ['id'],
      dependsOn: ['raw_orders', 'customers'],
      query: sql`select o.id, o.day, c.country, o.quantity,
       (${price})::decimal(9, 2) as price
from raw_orders o
join customers c on c.id = o.customer_id`,
    },
    {
      name: 'order_counts',
      table: 'lake/order_counts.parquet',
      key: ['day'],
      dependsOn: ['orders'],
      query: sql`select day, count(*) as orders from orders group by day`,
    },
    {
      name: 'revenue',
      table: 'lake/revenue.parquet',
      key: ['day', 'country'],
      dependsOn: ['orders'],
      query: sql`select day, country, sum(quantity * price) as revenue from orders group by day, country`,
    },
  ];
}
