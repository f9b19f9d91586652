export * from './diff-report.js';
export { loadReport } from './report-folder.js';
export * from './library.js';
export * from './survey.js';
export * from './match-tables.js';
