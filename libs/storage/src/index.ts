export * from './objects.js';
export { type Entry, inPathOrder, type ListedObject, type ListFilter, type ObjectInfo } from './store.js';
export * from './roots.js';
export { isRemote, joinLocation, parentOf, resolveLocation } from './location.js';
export * from './local-copy.js';
export * from './same-bytes.js';
export { withPostgresCertificates } from './postgres-url.js';
export { isRunning } from './cache-folder.js';
