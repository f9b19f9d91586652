// The kinds of trial. A fault names its guilty node, and the columns of which a finding must name one, if there are any.

/**
 * A source is loaded by `query`, which may read `batch` (the rows that this run should write), `rest` (the others) and
 * `previous` (the table as the run before left it).
 */
export const badTable = (name, node, query, columns) => ({
  name,
  loads: { [node]: query },
  guilty: [{ node, columns }],
});

/** The run writes the rows of `query` in place of its batch. */
export const badBatch = (name, node, query, columns) => ({
  ...badTable(name, node, `from rest union all (${query})`, columns),
  early: true,
});

/** The batch has wrong values, given as an expression for each spoiled column. */
export function badValues(name, node, values) {
  const replaced = Object.entries(values).map(([column, value]) => `${value} as ${column}`);
  return badBatch(name, node, `select * replace (${replaced.join(', ')}) from batch`, Object.keys(values));
}

/** Harmless: a node's SQL is spelt another way. */
export function refactor(name, node, before, after) {
  function edit({ name: edited, sql }) {
    if (edited !== node) return {};
    if (!sql.includes(before))
      throw new Error(`The SQL of ${node} has no "${before}" for the trial "${name}" to edit.`);
    return { sql: sql.replace(before, after) };
  }
  return { name, edit };
}

/** A node's SQL is edited in a way that changes its output. */
export const badEdit = (name, node, before, after, columns) => ({
  ...refactor(name, node, before, after),
  guilty: [{ node, columns }],
});

/** Several trials in one run. */
export function together(name, ...trials) {
  const guilty = trials.flatMap((trial) => trial.guilty ?? []);
  return {
    name,
    loads: Object.assign({}, ...trials.map(({ loads }) => loads)),
    edit: (node) => Object.assign({}, ...trials.map(({ edit }) => edit?.(node))),
    guilty: guilty.length > 0 ? guilty : undefined,
  };
}

/** Harmless: a node gets a new name, which its readers follow. */
export const rename = (node, to) => ({
  name: 'a node is renamed',
  edit: ({ name, sql, dependsOn }) => ({
    name: name === node ? to : name,
    sql: sql?.replace(new RegExp(`(?<=(from|join) )${node}\\b`, 'g'), to),
    dependsOn: dependsOn?.map((input) => (input === node ? to : input)),
  }),
});

/** Harmless: the run before is repeated soon after it, with nothing new to load. */
export const rerun = { name: 'a run is repeated', repeatsRun: true };

/** Harmless: a source holds the right rows in another order. */
export const reorder = (node, column) => ({
  name: 'rows come in another order',
  loads: { [node]: `from (from rest union all from batch) order by hash(${column})` },
});
