import type { MigrationInterface, QueryRunner } from 'typeorm';

/** Marks a backfilled run by a column, and gives the earliest reports the fields that every later one has. */
export class WholeReports1798400000000 implements MigrationInterface {
  async up(runner: QueryRunner): Promise<void> {
    await runner.query('alter table runs add column backfilled boolean not null default false');
    await runner.query(
      "update runs set backfilled = true, fingerprint = substr(fingerprint, 10) where fingerprint like 'backfill:%'",
    );
    const lacking: { pk: number }[] = await runner.query(
      `select pk from runs where report not like '%"stale":[%' or report not like '%"commit":{"before"%'`,
    );
    const slot = runner.connection.options.type === 'postgres' ? '$1' : '?';
    for (const { pk } of lacking) {
      const [{ report }] = await runner.query(`select report from runs where pk = ${pk}`);
      const whole = { stale: [], commit: { before: null, after: null }, ...JSON.parse(report) };
      await runner.query(`update runs set report = ${slot} where pk = ${pk}`, [JSON.stringify(whole)]);
    }
  }

  async down(runner: QueryRunner): Promise<void> {
    await runner.query("update runs set fingerprint = 'backfill:' || fingerprint where backfilled");
    await runner.query('alter table runs drop column backfilled');
  }
}
