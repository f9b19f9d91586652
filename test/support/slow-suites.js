/** The suites that would take `npm test` past five minutes. Each is the start of a path. With `CI` set, none is left out. */
export const SLOW_SUITES = process.env.CI
  ? []
  : [
      'test/api/api-access',
      'test/api/on-call',
      'test/causes/',
      'test/cli/nest-start',
      'test/config/reload',
      'test/diff/diff-limits',
      'test/diff/diff-values',
      'test/ingest/ingest-fuzz',
      'test/ingest/ingest-odibi',
      'test/ingest/ingest-openlineage-late',
      'test/ingest/sqlmesh-projects',
      'test/pipeline/',
      'test/retention/retention',
      'test/review/',
      'test/rules/learned-thresholds',
      'test/rules/rule-',
      'test/rules/usual-',
      'test/seasons/',
      'test/sources/delta-corpus',
    ];
