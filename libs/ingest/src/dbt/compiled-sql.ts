import { calledMacros, rawCodeOf, timeOf, type Artefacts, type Manifest, type Resource } from './artefacts.js';
import { withoutIncrementalParts } from './incremental-sql.js';
import { jinjaInputsOf } from './jinja-inputs.js';

/**
 * Gives a node's compiled code without what the target and the moment of the run put into it. Text that the raw
 * code holds too is the author's, and stays.
 */
export function stableCompiledSql(artefacts: Artefacts): (node: Resource, hasRun: boolean) => string | undefined {
  const { manifest } = artefacts;
  const { invocation_id, run_started_at, invocation_started_at, generated_at } = manifest.metadata;
  const startMs = timeOf(run_started_at ?? invocation_started_at ?? generated_at) ?? NaN;
  const all = [...Object.values(manifest.nodes), ...Object.values(manifest.sources)];
  const databases = new Set(all.flatMap(({ database }) => database?.toLowerCase() ?? []));
  const schemas = new Set(all.flatMap(({ schema }) => schema?.toLowerCase() ?? []));

  function withoutSchema(name: string): string {
    const parts = Array.from(name.matchAll(PARTS), ([part]) => part);
    const [first, second] = parts.map((part) => part.replace(/^["`](.*).$/, '$1').toLowerCase()) as [string, string];
    // A deferred input lies in another target's schema, which the manifest's nodes do not have.
    if (parts.length > 2 && (databases.has(first) || schemas.has(second))) {
      return ['<schema>', ...parts.slice(2)].join('.');
    }
    return schemas.has(first) ? ['<schema>', ...parts.slice(1)].join('.') : name;
  }

  return (node, hasRun) => {
    let sql = node.compiled_code ?? node.compiled_sql;
    // dbt compiles such a model for each batch, and keeps none of them in the manifest.
    if (node.config?.incremental_strategy === 'microbatch' && (hasRun || sql))
      return `<microbatch>${jinjaInputsOf(node, artefacts)}`;
    if (!sql) return undefined;
    const raw = rawCodeOf(node);
    const templates = [raw, ...macrosOf(node.depends_on?.macros, manifest)].join('\n');
    const readsClock = /run_started_at|modules\.datetime/.test(templates);

    // An ephemeral input is pasted in here, but a change in it is that node's.
    for (const cte of node.extra_ctes ?? []) if (cte.sql) sql = sql.replace(cte.sql, ' <ephemeral>');
    if (ASKS_IF_INCREMENTAL.test(templates)) {
      sql = withoutIncrementalParts(sql, raw, switchesOf(node, manifest)) + jinjaInputsOf(node, artefacts);
    }
    if (invocation_id) sql = sql.replaceAll(invocation_id, '<invocation_id>');
    for (const part of ['database', 'schema'] as const) {
      const literal = `'${node[part]}'`;
      const isFilledIn = new RegExp(`\\b(?:target|this)\\.${part}\\b`).test(templates) && !raw.includes(literal);
      if (isFilledIn) sql = sql.replaceAll(literal, `'<${part}>'`);
    }
    return sql
      .replaceAll(QUALIFIED_NAME, (name) => (raw.includes(name) ? name : withoutSchema(name)))
      .replaceAll(TIME, (time, day: string, clock?: string) => {
        const distanceMs = Math.abs(Date.parse(`${day}T${clock ?? '12:00'}Z`) - startMs);
        const isNow = readsClock ? distanceMs <= SAME_OR_NEXT_DAY_MS : clock && distanceMs <= STARTUP_MS;
        return isNow && !raw.includes(time) ? '<run_started_at>' : time;
      });
  };
}

const PART = /"[^"\n]+"|`[^`\n]+`|(?<![\w$])[a-z_][\w$]*/.source;
const PARTS = new RegExp(PART, 'gi');
const QUALIFIED_NAME = new RegExp(`(?:${PART})(?:\\.(?:${PART}))+`, 'gi');
const TIME = /(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d)(?::\d\d(?:\.\d+)?)?(?:Z|[+-]\d\d:?\d\d)?)?/g;

/** Covers yesterday and today in any time zone. */
const SAME_OR_NEXT_DAY_MS = 50 * 3_600_000;
/** Older manifests have only the time at which parsing ended. */
const STARTUP_MS = 15 * 60_000;

const ASKS_IF_INCREMENTAL = /\b(?:is_incremental|should_full_refresh|FULL_REFRESH)\b/;

/** The names by which a node's Jinja can tell an incremental build from a full one, its own macros among them. */
function switchesOf(node: Resource, manifest: Manifest): string[] {
  const asking = (node.depends_on?.macros ?? []).filter((id) =>
    macrosOf([id], manifest).some((code) => ASKS_IF_INCREMENTAL.test(code)),
  );
  return [
    'is_incremental',
    'should_full_refresh',
    'FULL_REFRESH',
    ...asking.map((id) => id.slice(id.lastIndexOf('.') + 1)),
  ];
}

/** The code of some macros, and of those that they call at any depth. */
function macrosOf(ids: string[] | null | undefined, manifest: Manifest): string[] {
  return calledMacros(ids, manifest).flatMap((id) => manifest.macros[id]?.macro_sql ?? []);
}
