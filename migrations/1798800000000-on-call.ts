import { Table, type MigrationInterface, type QueryRunner, type TableOptions } from 'typeorm';
import { nullable, primary, serial, text } from './columns.js';

const TABLES: TableOptions[] = [
  {
    name: 'audit',
    columns: [
      serial('pk'),
      ...['id', 'at', 'actor', 'action', 'target', 'summary', 'findings'].map(text),
      ...['comment', 'pipeline', 'environment'].map(text).map(nullable),
    ],
    indices: [
      { name: 'audit_by_pipeline', columnNames: ['pipeline', 'pk'] },
      { name: 'audit_by_time', columnNames: ['at'] },
    ],
  },
  { name: 'retirements', columns: [primary(text('pipeline')), primary(text('environment')), text('at')] },
];

const COLUMNS = [
  ['silences', 'createdBy'],
  ['findings', 'worsenedAt'],
];

export class OnCall1798800000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    for (const table of TABLES) await runner.createTable(new Table(table));
    for (const [table, name] of COLUMNS) await runner.query(`alter table ${table} add column "${name}" text`);
  }

  async down(runner: QueryRunner): Promise<void> {
    for (const [table, name] of COLUMNS) await runner.query(`alter table ${table} drop column "${name}"`);
    for (const { name } of TABLES) await runner.dropTable(name);
  }
}
