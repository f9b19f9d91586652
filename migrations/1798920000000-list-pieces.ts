import { Table, type MigrationInterface, type QueryRunner } from 'typeorm';
import { integer, nullable, primary, text } from './columns.js';

export class ListPieces1798920000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    const columns = [primary(text('hash')), integer('level'), nullable(text('items'))];
    const indices = [{ name: 'list_pieces_by_level', columnNames: ['level', 'hash'] }];
    await runner.createTable(new Table({ name: 'list_pieces', columns, indices }));
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.dropTable('list_pieces');
  }
}
