export { judgeAge, judgeNode } from './judge.js';
export { judgeError } from './judge-error.js';
export type { Verdict } from './subject.js';
export { learns } from './learned/expectation.js';
export { outcomeOf } from './outcome.js';
export type { Past } from './past.js';
export { RULES } from './built-in/index.js';
export type { EventRule, Evidence } from './rule.js';
export { trailOf, type Trail } from './learned/trail.js';
