export { DAYS } from './month-pipelines.js';
export { createMonthProject, playMonth } from './month.js';
export { createDemoProject, playTwoRuns } from './project.js';
