// Earthquakes around the world in February 2018, loaded every hour for three days, from a Saturday into a Monday. An hour
// brings about ten events, so the faults are ones that a person could see in so few rows.
//
// Data: a week of the U.S. Geological Survey's "all earthquakes" feed (public domain), from the npm package
// vega-datasets 3.2.1 (BSD-3-Clause).
//
// Real: every event, its final values, when it happened and when it was last updated.
// Simulated: what came before that update. An event of a network that has unreviewed events in the feed appears after five
// minutes, and if it was reviewed later, its magnitude and depth are rough until then. Other networks' events appear at
// their last update, hours or days late. One in ten events that were never reviewed is deleted after three hours.
// The faults are planted, and their expected causes are model-labelled.
// Not scored: the hour of an earthquake of magnitude 6 or more, and the two after it. The week has no holiday.
// The data runs from 2018-01-31T02:00 to 2018-02-07T01:00.
import { npmFile } from './packages.js';
import { together, badEdit, badBatch, badTable, badValues, refactor, rename, reorder, rerun } from './trials.js';

const setup = () => `
  create table feed as
  with features as (
    select unnest(features) as f from read_json('${npmFile('vega-datasets', '3.2.1', 'data/earthquakes.json')}')),
  parsed as (
    select f.id as id, p.net as network, epoch_ms(p.time) as happened_at, epoch_ms(p.updated) as updated_at,
      p.status as status, p.type as kind, p.place as place, p.mag as magnitude, p.magType as scale, p.nst as stations,
      point[1] as longitude, point[2] as latitude, point[3] as depth_km
    from (select f, f.properties as p, f.geometry.coordinates as point from features))
  select *,
    if(bool_or(status = 'automatic') over (partition by network),
      least(happened_at + interval 5 minute, updated_at), updated_at) as appears_at,
    if(status = 'automatic' and epoch_ms(happened_at) // 1000 % 10 = 0,
      happened_at + interval 3 hour, timestamp '9999-01-01') as deleted_at
  from parsed
  order by appears_at, id`;

const published = `
  select * exclude (appears_at, deleted_at, is_rough) replace (
    if(updated_at < period_end(), updated_at, appears_at) as updated_at,
    if(is_rough, 'automatic', status) as status,
    if(is_rough, round(magnitude + (epoch_ms(happened_at) // 1000 % 41 - 20) / 100, 2), magnitude) as magnitude,
    if(is_rough, round(depth_km, 1), depth_km) as depth_km)
  from (select *, status = 'reviewed' and updated_at >= period_end() as is_rough from feed)
  where appears_at < period_end() and deleted_at >= period_end()`;

const nodes = [
  // Merged, with updates, deletes and late rows.
  { name: 'events', key: ['id'], rows: `select *, updated_at >= period_start() as in_batch from (${published})` },
  // Replaced: an export of the last 24 hours, with no key and an age that differs in every run.
  {
    name: 'past_day',
    rows: `select network, kind, place, magnitude, latitude, longitude,
        date_diff('minute', happened_at, period_end()) as age_minutes, true as in_batch
      from (${published}) where happened_at >= period_end() - interval 24 hour`,
  },
  // Appended. It is empty in the first run, and some hours add nothing.
  {
    name: 'reviews',
    rows: `select id, network, updated_at as reviewed_at, magnitude, updated_at >= period_start() as in_batch
      from feed
      where status = 'reviewed' and updated_at >= season_start() + interval 1 hour and updated_at < period_end()`,
  },
  {
    name: 'quakes',
    key: ['id'],
    dependsOn: ['events'],
    sql: `select id, network, happened_at, magnitude, depth_km, regexp_extract(place, '[^,]*$').trim() as region
from events
where kind = 'earthquake'`,
  },
  {
    name: 'network_days',
    key: ['day', 'network'],
    dependsOn: ['quakes', 'reviews'],
    sql: `select happened_at::date as day, q.network, count(*) as quakes, count(r.id) as reviewed,
  max(q.magnitude) as strongest
from quakes q
left join reviews r on r.id = q.id
group by 1, 2`,
  },
  {
    name: 'strongest',
    dependsOn: ['past_day'],
    sql: 'select place, magnitude, age_minutes from past_day order by magnitude desc, age_minutes, place limit 10',
  },
];

const inMetres = badValues('depths come in metres', 'events', { depth_km: 'depth_km * 1000' });
const asList = refactor('a filter is refactored', 'quakes', `kind = 'earthquake'`, `kind in ('earthquake')`);

const trials = [
  inMetres,
  badValues('latitude and longitude change places', 'events', { latitude: 'longitude', longitude: 'latitude' }),
  badValues('milliseconds are read as microseconds', 'events', {
    happened_at: 'make_timestamp(epoch_ms(happened_at))',
  }),
  badValues('magnitudes are missing', 'events', { magnitude: 'null' }),
  badValues('-999 stands for no stations', 'events', { stations: 'coalesce(stations, -999)' }),
  badValues('networks come in capitals', 'events', { network: 'upper(network)' }),
  badValues('places are blank', 'events', { place: `''` }),
  badBatch('an hour is inserted twice', 'events', 'from batch union all from batch'),
  badTable(
    'the merge deletes a whole network',
    'events',
    `from (from rest union all from batch) where network <> 'nc'`,
  ),
  badTable(
    'old magnitudes are rounded',
    'events',
    'from batch union all select * replace (round(magnitude) as magnitude) from rest',
    ['magnitude'],
  ),
  badBatch('the export is empty', 'past_day', 'from batch limit 0'),
  badBatch('the export stops at its first page', 'past_day', 'from batch order by age_minutes, place limit 50'),
  badValues('longitudes lose their sign', 'past_day', { longitude: 'abs(longitude)' }),
  badValues('ages come in seconds', 'past_day', { age_minutes: 'age_minutes * 60' }),
  badTable('the log is overwritten by its last hour', 'reviews', 'from batch'),
  badTable('the whole log is appended again', 'reviews', 'from rest union all from batch union all from previous'),
  badEdit('a left join becomes inner', 'network_days', 'left join', 'join'),
  badEdit('the weakest are ranked first', 'strongest', 'magnitude desc', 'magnitude'),
  badEdit('regions keep their space', 'quakes', '.trim()', '', ['region']),
  together('a refactor below a bad batch', inMetres, asList),
  together(
    'two edits on one path',
    badEdit('', 'quakes', 'depth_km,', 'depth_km / 1.609 as depth_km,', ['depth_km']),
    badEdit('', 'network_days', 'max(q.magnitude)', 'min(q.magnitude)', ['strongest']),
  ),
  asList,
  rename('quakes', 'earthquakes'),
  reorder('events', 'id'),
  rerun,
];

const unusual = `
  select 'magnitude ' || magnitude || ', ' || place from feed
  where magnitude >= 6 and happened_at >= period_start() - interval 2 hour and happened_at < period_end()`;

export const season = {
  name: 'earthquakes',
  start: '2018-02-03',
  periodHours: 1,
  runs: 72,
  setup,
  nodes,
  trials,
  unusual,
};
