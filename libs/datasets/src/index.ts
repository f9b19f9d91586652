export * from './diff-report.js';
export { loadReport, type SavedCheck } from './report-folder.js';
export * from './library.js';
export * from './survey.js';
export * from './match-tables.js';
export { judgeTable, rowThresholdLevels } from './judge-table.js';
export { judgingOf } from './table-options.js';
