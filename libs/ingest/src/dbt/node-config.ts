import { isDeepStrictEqual } from 'node:util';
import { metaOf, type Manifest, type Resource } from './artefacts.js';

/** The settings that decide what a node builds, in a form that neither the target nor dbt's version changes. */
export function configOf(node: Resource): Record<string, unknown> {
  const settings = Object.entries(node.config ?? {}).flatMap(([name, rendered]): [string, unknown][] => {
    const written = node.unrendered_config?.[name];
    const value = withoutEmpty(typeof written === 'string' && /\{[{%].*\btarget\./s.test(written) ? written : rendered);
    const isLogic = !NOT_LOGIC.has(name) && value !== undefined && !isDeepStrictEqual(value, DEFAULTS[name]);
    return isLogic ? [[name, value]] : [];
  });
  const enforced: unknown = Object(node.config?.contract).enforced;
  return Object.fromEntries(settings.filter(([name]) => name !== 'contract' || enforced));
}

const NOT_LOGIC = new Set([
  'description',
  'docs',
  'persist_docs',
  'tags',
  'meta',
  'labels',
  'group',
  'access',
  'grants',
  'enabled',
  'freshness',
  'loaded_at_field',
  'loaded_at_query',
  'static_analysis',
  'database',
  'schema',
  'project',
  'dataset',
  'catalog',
  'target_database',
  'target_schema',
  'snowflake_warehouse',
]);

/** Each release of dbt writes out the defaults of the settings that it adds. */
const DEFAULTS: Record<string, unknown> = {
  on_schema_change: 'ignore',
  on_configuration_change: 'apply',
  lookback: 1,
  delimiter: ',',
};

function withoutEmpty(value: unknown): unknown {
  if (Array.isArray(value)) return value.length > 0 ? value.map((item) => withoutEmpty(item) ?? item) : undefined;
  if (typeof value !== 'object' || value === null) return value ?? undefined;
  const entries = Object.entries(value)
    .map(([name, item]) => [name, withoutEmpty(item)])
    .filter(([, item]) => item !== undefined);
  return entries.length > 0 ? Object.fromEntries(entries) : undefined;
}

/** The owner in the node's `meta`, or else that of its group. */
export function ownerOf(node: Resource, { groups }: Manifest): string | undefined {
  const group = Object.values(groups).find(({ name }) => name === node.config?.group)?.owner;
  const owners = [metaOf(node).owner, group?.name, group?.email].map((owner) => textsOf(owner).join(', '));
  return owners.map((owner) => owner.replaceAll(/\s+/g, ' ').trim()).find((owner) => owner !== '');
}

export const unquoted = (column: string): string => column.replace(/^(["`])(.*)\1$/, '$2');

export const textsOf = (value: unknown): string[] => [value].flat().filter((item) => typeof item === 'string');
