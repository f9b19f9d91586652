import { jest } from '@jest/globals';
import { SparkSession } from '../../libs/engines/src/spark/client/session.js';

// For a few rows, compiling a query and planning it stage by stage cost far more than running it.
const SMALL_TABLES = [
  'spark.sql.codegen.wholeStage = false',
  'spark.sql.codegen.factoryMode = NO_CODEGEN',
  'spark.sql.adaptive.enabled = false',
  'spark.sql.shuffle.partitions = 1',
];

/** Sends the suite's sessions to the test server, with settings that suit small tables. */
export function useQuickSpark() {
  const open = SparkSession.with.bind(SparkSession);
  beforeEach(() => {
    jest.spyOn(SparkSession, 'with').mockImplementation((options, work) =>
      open({ ...options, url: process.env['TEST_SPARK_URL'] }, async (session) => {
        for (const setting of SMALL_TABLES) await session.run(`set ${setting}`);
        return work(session);
      }),
    );
  });
  afterEach(() => jest.restoreAllMocks());
}
