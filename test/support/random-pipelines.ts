// Random SQL pipelines over growing orders and a lookup, and the faults and refactors that can be planted in them.

export interface Step {
  name: string;
  dependsOn: string[];
  /** Its SQL, a line each. */
  lines: string[];
  /** Its columns of numbers. */
  numbers: string[];
  isAggregate?: boolean;
  hasLookup?: boolean;
}

/** A spoiled batch of a loaded table, or one replacement in a step's SQL. */
export interface Planted {
  node: string;
  batch?: string;
  edit?: [from: string, to: string];
  /** The column that it spoils, where it leaves the rows alone. */
  column?: string;
}

export type Random = (below: number) => number;

export function seeded(seed: number): Random {
  let state = seed * 7919 + 1;
  return (below) => (state = (state * 48271) % 2147483647) % below;
}

export const pick = <T>(random: Random, items: readonly T[]): T => items[random(items.length)]!;

const DAILY = 200;
const LOADED_DAYS = 30;

/** The loaded tables on a day, each with the day's batch as `spoil` leaves it. */
export function loads(day: number, spoil: (node: string) => string): Record<string, string> {
  const orders = `select i as id, date '2026-01-01' + (i // ${DAILY})::int as day, (hash(i, 1) % 50)::int as shop,
      (100 + hash(i, 2) % 9900)::int as price, (50 + hash(i, 3) % 5000)::int as cost, (1 + hash(i, 4) % 900)::int as grams
    from range(${(LOADED_DAYS + day) * DAILY}) t(i)`;
  const first = (LOADED_DAYS + day - 1) * DAILY;
  // A fifth of the shops are not in the lookup.
  const shops = `select i::int as shop, ['north', 'south', 'east', 'west'][1 + i % 4] as region from range(40) t(i)`;
  return {
    orders: `with source as (${orders}), batch as (from source where id >= ${first})
      from source where id < ${first} union all (${spoil('orders')})`,
    shops: `with batch as (${shops}) ${spoil('shops')}`,
  };
}

export function randomSteps(random: Random): Step[] {
  const steps: Step[] = [];
  const orders: Step = { name: 'orders', dependsOn: [], lines: [], numbers: ['price', 'cost', 'grams'] };
  for (let index = 0, size = 4 + random(3); index < size; index++) {
    const wide = [orders, ...steps.filter(({ isAggregate }) => !isAggregate)];
    const input = pick(random, wide.slice(-2));
    const name = `step${index}`;
    const kind = index === 0 ? 0 : random(4);
    const kept = input.numbers.filter((_, at) => at === 0 || random(4) > 0);
    const numbers = kept.map((column) => `${column.replace(/\d/g, '')}${index}`);
    const made = (how: (column: string, at: number) => string) =>
      kept.map((column, at) => `  ${how(column, at)} as ${numbers[at]}${at < kept.length - 1 ? ',' : ''}`);
    const scaled = made((column, at) => `s.${column} * ${at + 2}`);
    const from = `from ${input.name} s`;
    if (kind === 3) {
      const lines = ['select s.day, count(*) as sales,', ...made((column) => `sum(s.${column})::bigint`), from];
      steps.push({ name, dependsOn: [input.name], numbers, isAggregate: true, lines: [...lines, 'group by s.day'] });
    } else if (kind === 2) {
      const lines = ['select s.id, s.day, s.shop, h.region,', ...scaled, from, 'left join shops h on h.shop = s.shop'];
      steps.push({ name, dependsOn: [input.name, 'shops'], numbers, hasLookup: true, lines });
    } else {
      const filter = kind === 1 ? [`where s.id % ${11 + index} > 0`] : [];
      steps.push({
        name,
        dependsOn: [input.name],
        numbers,
        lines: ['select s.id, s.day, s.shop,', ...scaled, from, ...filter],
      });
    }
  }
  return steps;
}

export function batchFaults(steps: readonly Step[]): Planted[] {
  const spoil = (column: string, value: string): Planted => ({
    node: 'orders',
    column,
    batch: `select * replace (${value} as ${column}) from batch`,
  });
  return [
    ...['price', 'cost', 'grams'].flatMap((column) => [
      spoil(column, `${column} * 100`),
      spoil(column, `if(id % 2 = 0, null, ${column})`),
    ]),
    { node: 'orders', batch: 'from batch where id % 4 = 0' },
    { node: 'orders', batch: 'from batch union all from batch' },
    ...(steps.some(({ hasLookup }) => hasLookup)
      ? [{ node: 'shops', batch: 'from batch union all from batch where shop < 5' }]
      : []),
  ];
}

export function editFaults({ name: node, dependsOn: [input], numbers, lines, hasLookup }: Step): Planted[] {
  const revalued = numbers.map((column): Planted => {
    const edit: Planted['edit'] = [` as ${column}`, ` + 7 as ${column}`];
    return { node, column, edit };
  });
  const from = `from ${input} s`;
  const filtered: Planted = lines.some((line) => line.startsWith('where'))
    ? { node, edit: [' > 0', ' > 3'] }
    : { node, edit: [from, `from (from ${input} where day > date '2026-01-09') s`] };
  return [...revalued, filtered, ...(hasLookup ? [{ node, edit: ['left join', 'join'] } as Planted] : [])];
}

export function refactors({ name: node, dependsOn: [input], isAggregate }: Step): Planted[] {
  const edits: Planted['edit'][] = [
    [`from ${input} s`, `from (with source as (select * from ${input}) select * from source) s`],
    isAggregate ? ['group by s.day', 'group by 1'] : ['select s.id,', 'select s.id + 0 as id,'],
  ];
  return edits.map((edit) => ({ node, edit }));
}
