export { isEnding, jobEventOf, LineageEvent, type JobEvent } from './event.js';
export { jobTreesOf, MAX_JOB_DEPTH, type Job, type JobTree } from './job-trees.js';
export { placesOf } from './places.js';
export { changedJobs, sequelId } from './sequels.js';
export { runOfTree } from './tree-run.js';
export * from './quiet-time.js';
