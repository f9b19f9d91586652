export * from './objects.js';
export { type Entry, inPathOrder, type ListedObject, type ObjectInfo } from './store.js';
export {
  closeToRoots,
  currentNamedRoots,
  currentRoots,
  isOwnPlace,
  openPlaces,
  requireWithinRoots,
  withinRoots,
} from './roots.js';
export type { CredentialProvider, StoreCredentials } from './credentials.js';
export { grantAccess } from './grants.js';
export { isRemote, isStoreUrl, joinLocation, parentOf, resolveLocation } from './location.js';
export { stopWaitingForStoresOn, waitingForStoresUntil } from './interruption.js';
export { httpAgents } from './proxy.js';
export * from './local-copy.js';
export * from './meters.js';
export * from './same-bytes.js';
export { withPostgresCertificates } from './postgres-url.js';
export { isRunning } from './cache-folder.js';
