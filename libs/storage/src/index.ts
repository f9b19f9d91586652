export * from './objects.js';
export { type Entry, inPathOrder, type ListedObject, type ListFilter, type ObjectInfo } from './store.js';
export { closeToRoots, currentRoots, isOwnPlace, openPlaces, requireWithinRoots, withinRoots } from './roots.js';
export { type CredentialProvider, grantAccess, type StoreCredentials } from './grants.js';
export { isRemote, joinLocation, parentOf, resolveLocation } from './location.js';
export * from './local-copy.js';
export * from './same-bytes.js';
export { withPostgresCertificates } from './postgres-url.js';
export { isRunning } from './cache-folder.js';
