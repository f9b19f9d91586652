export * from './compare-profiles.js';
export * from './find-orphans.js';
export * from './profile-node.js';
export * from './profile-problems.js';
