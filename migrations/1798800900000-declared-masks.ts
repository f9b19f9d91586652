import { Table, type MigrationInterface, type QueryRunner } from 'typeorm';
import { primary, text } from './columns.js';

export class DeclaredMasks1798800900000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    const columns = [primary(text('name')), text('pipeline'), text('node')];
    await runner.createTable(new Table({ name: 'declared_masks', columns }));
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.dropTable('declared_masks');
  }
}
