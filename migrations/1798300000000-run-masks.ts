import type { MigrationInterface, QueryRunner } from 'typeorm';

export class RunMasks1798300000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query("alter table runs add column masks text not null default '[]'");
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query('alter table runs drop column masks');
  }
}
