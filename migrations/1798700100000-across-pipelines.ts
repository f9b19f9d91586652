import type { MigrationInterface, QueryRunner } from 'typeorm';

const COLUMNS = [
  ['latest_nodes', 'location', 'text'],
  ['latest_nodes', 'relation', 'text'],
  ['latest_nodes', 'role', "text not null default 'watches'"],
  ['latest_nodes', 'stale', 'boolean not null default false'],
  ['incidents', 'upstreamId', 'text'],
];

const INDICES = [
  ['latest_nodes_by_location', 'latest_nodes', 'location'],
  ['latest_nodes_by_relation', 'latest_nodes', 'relation'],
  ['incidents_by_upstream', 'incidents', 'upstreamId'],
];

export class AcrossPipelines1798700100000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    for (const [table, name, type] of COLUMNS) await runner.query(`alter table ${table} add column "${name}" ${type}`);
    for (const [name, table, column] of INDICES) await runner.query(`create index ${name} on ${table} ("${column}")`);
  }

  async down(runner: QueryRunner): Promise<void> {
    for (const [name] of INDICES) await runner.query(`drop index ${name}`);
    for (const [table, name] of COLUMNS) await runner.query(`alter table ${table} drop column "${name}"`);
  }
}
