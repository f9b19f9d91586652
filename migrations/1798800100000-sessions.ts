import { Table, type MigrationInterface, type QueryRunner } from 'typeorm';
import { primary, text } from './columns.js';

export class Sessions1798800100000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    const columns = [primary(text('digest')), text('issuer'), text('name'), text('memberships'), text('until')];
    await runner.createTable(new Table({ name: 'sessions', columns }));
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.dropTable('sessions');
  }
}
