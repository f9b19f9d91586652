import { literal, sql, type Sql } from '#engine';

export const DAYS = 30;

/** The days of the month, counted from 0, on which something happens to the shop. */
export const STORY = {
  brokenJoin: [6, 7],
  failedNode: 12,
  schemaChange: 17,
  partialLoad: 23,
  centsFault: DAYS - 1,
};

export interface MonthNode {
  name: string;
  owner: string;
  key: string[];
  /** Without any, the query stands in for data that arrives from outside, and is not the pipeline's logic. */
  dependsOn?: string[];
  query: Sql;
  /** How long it usually takes. */
  seconds: number;
  config?: Record<string, unknown>;
  /** Why it fails on this day. */
  error?: string;
}

export interface MonthPipeline {
  name: string;
  owner: string;
  firstDay: number;
  /** After it, the pipeline stops running. */
  lastDay?: number;
  /** The nodes on a day, inputs first. They may read the table `calendar(n, day, busy)`, which ends the day before. */
  nodesOn: (day: number) => MonthNode[];
}

export const MONTH_PIPELINES: MonthPipeline[] = [
  { name: 'shop', owner: 'analytics', firstDay: 0, nodesOn: (day) => [...shopInputs(day), ...shopModels(day)] },
  { name: 'support', owner: 'support', firstDay: DAYS - 5, nodesOn: supportNodes },
  { ...feed('ad_clicks', 'marketing', 90), firstDay: DAYS - 12, lastDay: DAYS - 5 },
  feed('newsletter', 'marketing', 40),
  feed('payouts', 'finance', 15),
  feed('deliveries', 'logistics', 120, (day) => (day < DAYS - 1 ? sql`` : sql`, 'van' as vehicle`)),
];

/** A number from 0 up to 1 that looks random, and is the same on every machine. */
const chance = (of: Sql): Sql => sql`((md5_number_lower(concat_ws('/', ${of})) % 10000)::int / 10000)`;

/** One row for each thing that happened on a day of the calendar: about `usual` on a weekday, give or take 3%. */
const happenings = (usual: number): Sql => sql`(
  select n, day, (n + 100) * 10000 + unnest(range(
    (${literal(usual)} * busy * (0.97 + 0.06 * ${chance(sql`n, ${literal(usual)}`)}))::int)) as id
  from calendar)`;

/** A small pipeline of one table, which joins in for the last days. */
function feed(name: string, owner: string, usual: number, moreColumns = (_day: number): Sql => sql``): MonthPipeline {
  const nodesOn = (day: number): MonthNode[] => [
    { name, owner, key: ['id'], seconds: 15, query: sql`select id, day${moreColumns(day)} from ${happenings(usual)}` },
  ];
  return { name, owner, firstDay: DAYS - 6, nodesOn };
}

function shopInputs(day: number): MonthNode[] {
  const weight =
    day < STORY.schemaChange
      ? sql`(150 + i * 37 % 1800)::int as weight_g`
      : sql`((150 + i * 37 % 1800) / 1000)::decimal(5, 3) as weight_kg`;
  const arrived = day === STORY.partialLoad ? 9 : 24;
  return [
    {
      name: 'raw_orders',
      owner: 'ingestion',
      key: ['id'],
      seconds: 95,
      query: sql`select id, day, 1 + floor(600 * ${chance(sql`id, 'customer'`)})::int as customer_id,
        1 + floor(120 * ${chance(sql`id, 'product'`)})::int as product_id,
        1 + floor(4 * ${chance(sql`id, 'quantity'`)} ** 2)::int as quantity,
        (499 + 100 * (product_id * 53 % 75))::int as price_cents
        from ${happenings(160)}`,
    },
    {
      name: 'raw_customers',
      owner: 'ingestion',
      key: ['id'],
      seconds: 30,
      // The CRM is copied once a week.
      query: sql`select i + 1 as id, ['US', 'US', 'DE', 'DE', 'FR', 'BR', 'JP'][1 + i % 7] as country,
        case when i % 10 < 7 then 'c' when i % 10 < 9 then 'B' else 'P' end as segment_code
        from range(${literal(600 + 9 * Math.floor((day + 3) / 7))}) t(i)`,
    },
    {
      name: 'products',
      owner: 'catalogue',
      key: ['id'],
      seconds: 12,
      query: sql`select i + 1 as id, ['Books', 'Garden', 'Kitchen', 'Sports', 'Toys'][1 + i % 5] as category, ${weight}
        from range(120) t(i)`,
    },
    {
      name: 'visits',
      owner: 'ingestion',
      key: ['id'],
      seconds: 140,
      query: sql`select id, day, floor(24 * ${chance(sql`id, 'hour'`)})::int as hour,
        ['search', 'search', 'direct', 'email', 'social'][1 + floor(5 * ${chance(sql`id, 'channel'`)})::int] as channel,
        1 + floor(12 * ${chance(sql`id, 'pages'`)} ** 2)::int as pages
        from ${happenings(4000)} where n = ${literal(day - 1)} and hour < ${literal(arrived)}`,
    },
  ];
}

function shopModels(day: number): MonthNode[] {
  const ignoreCase = !STORY.brokenJoin.includes(day);
  const code = ignoreCase ? sql`upper(c.segment_code)` : sql`c.segment_code`;
  const price = day >= STORY.centsFault ? sql`o.price_cents` : sql`o.price_cents / 100`;
  return [
    {
      name: 'customers',
      owner: 'crm',
      key: ['id'],
      dependsOn: ['raw_customers'],
      seconds: 18,
      config: { join: { lookup: 'segments', on: 'segment_code', how: 'left', ignoreCase } },
      query: sql`select c.id, c.country, s.segment from raw_customers c
        left join (values ('C', 'consumer'), ('B', 'business'), ('P', 'partner')) s(code, segment) on s.code = ${code}`,
    },
    {
      name: 'orders',
      owner: 'analytics',
      key: ['id'],
      dependsOn: ['raw_orders', 'customers'],
      seconds: 210,
      query: sql`select o.id, o.day, o.product_id, c.country, c.segment, o.quantity,
       (${price})::decimal(9, 2) as price
from raw_orders o
join customers c on c.id = o.customer_id`,
    },
    {
      name: 'category_sales',
      owner: 'catalogue',
      key: ['day', 'category'],
      dependsOn: ['orders', 'products'],
      seconds: 55,
      query: sql`select o.day, p.category, sum(o.quantity)::int as units, sum(o.quantity * o.price) as sales
from orders o
join products p on p.id = o.product_id
group by o.day, p.category`,
    },
    {
      name: 'revenue',
      owner: 'finance',
      key: ['day', 'country'],
      dependsOn: ['orders'],
      seconds: 70,
      error: day === STORY.failedNode ? 'Timed out after 600 s waiting for a lock on lake/revenue' : undefined,
      query: sql`select day, country, count(*) as orders, sum(quantity * price) as revenue
from orders
group by day, country`,
    },
    {
      name: 'finance_report',
      owner: 'finance',
      key: ['day'],
      dependsOn: ['revenue'],
      seconds: 25,
      query: sql`select day, sum(revenue) as revenue, (sum(revenue) / sum(orders))::decimal(9, 2) as average_order
from revenue
group by day`,
    },
  ];
}

function supportNodes(): MonthNode[] {
  return [
    {
      name: 'tickets',
      owner: 'support',
      key: ['id'],
      seconds: 20,
      query: sql`select id, day, ['delivery', 'payment', 'returns'][1 + id % 3] as topic from ${happenings(25)}`,
    },
    {
      name: 'ticket_counts',
      owner: 'support',
      key: ['day'],
      dependsOn: ['tickets'],
      seconds: 6,
      query: sql`select day, count(*) as tickets\nfrom tickets\ngroup by day`,
    },
  ];
}
