import { listOf, literalOf, type Tree } from '../tree.js';

/** The parser's kinds spell some names otherwise than SQL does, such as `current_timestamp_l_t_z`. */
function oneOf(names: string): (name: string) => boolean {
  const pattern = new RegExp(`^(${names.trim().replaceAll('_', '').split(/\s+/).join('|')})$`);
  return (name) => pattern.test(name.replaceAll('_', ''));
}

const isClockOrChance = oneOf(`
  now now64 today yesterday current_(date|time|timestamp|datetime)(_ltz)? (current_)?local(time|timestamp) curdate curtime
  get_current_(time|timestamp) (transaction|statement|clock)_timestamp timeofday get(utc)?date sys(date|timestamp)
  sys(utc)?datetime utc_(date|time|timestamp) rand randn random randstr uniform normal zipf shuffle
  uuid(v4|v7|_string)? gen_random_uuid generate_uuid(v4)? uuid_generate_v[14] newid nextval next_value_for
  monotonically_increasing_id seq[1248] txid_current`);

export function isVolatile(name: string, fields: Tree): boolean {
  const count = listOf(fields.args).length;
  if (name === 'unix_timestamp') return count === 0 && !fields.this;
  if (name === 'age') return count === 1;
  if (name === 'cast') return /^(now|today|yesterday)$/i.test(literalOf(fields.this, 'string') ?? '');
  return isClockOrChance(name);
}

const isOtherAggregate = oneOf(String.raw`
  \w+_agg agg_\w+ approx_\w+ arg_?(max|min)(_null)? (max|min)_by regr_\w+ covar_\w+ corr (reservoir_)?quantile(_cont|_disc)?
  percentile\w* within_group (bool|bit)_(and|or|xor) every product geomean geometric_mean f(avg|sum) kahan_sum mean
  w(eighted_)?avg arbitrary histogram(_exact)? entropy kurtosis(_pop)? mad sem list collect_(list|set) count_star
  count_if grouping(_id)? hll uniq\w*`);

/** The parser gives the aggregates that it knows a field for their FILTER. */
export function isAggregate(name: string, fields: Tree): boolean {
  return ('filter' in fields && 'distinct' in fields) || isOtherAggregate(name);
}

const isGenerator = oneOf(String.raw`
  unnest (pos)?explode(_outer)? inline(_outer)? stack generate_subscripts regexp_split_to_table string_to_table
  jsonb?_(array_elements|each|object_keys)(_text)? regexp_matches_all`);

export function makesRows(name: string, dialect: string): boolean {
  return isGenerator(name) || (dialect !== 'duckdb' && /generate_series$|^regexp_matches$/.test(name));
}
