import type { MigrationInterface, QueryRunner } from 'typeorm';

export class NodeChange1798500000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('alter table nodes add column change text');
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('alter table nodes drop column change');
  }
}
