/** Whatever could change an answer is set for each session, so that a cluster's defaults cannot. */
export const SETTINGS: Record<string, string> = {
  'spark.sql.session.timeZone': 'UTC',
  'spark.sql.ansi.enabled': 'true',
  'spark.sql.ansi.doubleQuotedIdentifiers': 'false',
  'spark.sql.caseSensitive': 'true',
  'spark.sql.timestampType': 'TIMESTAMP_LTZ',
  'spark.sql.datetime.java8API.enabled': 'true',
  // Otherwise a product of wide decimals would lose places.
  'spark.sql.decimalOperations.allowPrecisionLoss': 'false',
  // Otherwise `${…}` in a user's text would be replaced, even inside quotes.
  'spark.sql.variable.substitute': 'false',
  'spark.sql.parser.escapedStringLiterals': 'false',
  'spark.sql.parser.quotedRegexColumnNames': 'false',
  'spark.sql.files.ignoreCorruptFiles': 'false',
  'spark.sql.files.ignoreMissingFiles': 'false',
  'spark.sql.parquet.binaryAsString': 'false',
  'spark.sql.parquet.int96AsTimestamp': 'true',
  'spark.sql.parquet.inferTimestampNTZ.enabled': 'true',
  'spark.sql.parquet.datetimeRebaseModeInRead': 'CORRECTED',
  'spark.sql.parquet.int96RebaseModeInRead': 'CORRECTED',
  // Nanoseconds arrive as a BIGINT. Without this, Spark refuses the file.
  'spark.sql.legacy.parquet.nanosAsLong': 'true',
};
