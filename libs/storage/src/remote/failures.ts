import { DriftlineError } from '#model';
import { proxyVariables } from '../proxy.js';
import type { Bucket, Failure } from './bucket.js';

export type Action = 'read' | 'list' | 'write' | 'remove';

// Azure hides a private container from an anonymous caller behind ResourceNotFound.
const DENIED =
  /^(ExpiredToken|InvalidToken|TokenRefreshRequired|PublicAccessNotPermitted|ResourceNotFound|\w*(Credential|Authentication)\w*Error)$/;
const EXPIRED =
  /^(ExpiredToken|InvalidToken|TokenRefreshRequired|InvalidAccessKeyId|AuthenticationFailed|AuthorizationFailure)$/;
const THROTTLED = /^(SlowDown\w*|ServerBusy|Throttling\w*|RequestLimitExceeded|(userR|r)ateLimitExceeded)$/;
const ARCHIVED = ['InvalidObjectState', 'BlobArchived', 'BlobBeingRehydrated'];
const PASSING = ['RequestTimeout', 'RequestTimeTooSkewed'];

/** Has no `cause`, and none of the store's own wording: both can hold a signature or a token. */
export function storeError(
  action: Action,
  location: string,
  failure: Failure,
  asker: Bucket | 'catalog',
): DriftlineError {
  const { status, code = '' } = failure;
  const cannot = `Cannot ${action} ${location}`;
  const reason = reasonOf(failure);
  if (code === 'NoSuchKey' || code === 'BlobNotFound') return objectMissing(location);
  if (status === 412) return superseded(location);
  if (code === 'NoSuchBucket' || code === 'ContainerNotFound') {
    const message = `${cannot}: its bucket or container does not exist (${reason}). Check its name and the store's endpoint.`;
    return new DriftlineError('file_unreadable', message);
  }
  if (ARCHIVED.includes(code)) {
    const message = `${cannot}: it is in an archive tier (${reason}). Restore it to a tier that can be read at once.`;
    return new DriftlineError('file_unreadable', message);
  }
  if (code === 'UserProjectMissing') {
    const advice = 'Set GOOGLE_BILLING_PROJECT to the project that is to pay.';
    return new DriftlineError('access_denied', `${cannot}: its bucket has the requester pay (${reason}). ${advice}`);
  }
  if (isThrottling(failure)) {
    const message = `${cannot}: the store has throttled the request for two minutes (${reason}). Try again when it is less busy.`;
    return new DriftlineError('file_unreadable', message);
  }
  if (isDenial(failure)) {
    const message = `${cannot}: access is denied (${reason}). ${denialAdvice(action, failure, asker)}`;
    return new DriftlineError('access_denied', message);
  }
  const proxy = proxyVariables().join(', ');
  const advice =
    status === 407
      ? `The proxy wants a valid user and password. Give them in its URL, in ${proxy || 'HTTPS_PROXY'}.`
      : `Check the store's endpoint${proxy && `, the proxy (${proxy}, NO_PROXY)`} and the network, and try again.`;
  return new DriftlineError('file_unreadable', `${cannot} (${reason}). ${advice}`);
}

function denialAdvice(action: Action, failure: Failure, asker: Bucket | 'catalog'): string {
  if (asker === 'catalog')
    return `The credentials came from the table's catalog. Check that it hands out current ones that may ${action} it.`;
  if (asker.anonymous) return `No credentials were sent. Give some with ${asker.credentialAdvice}.`;
  const advice = `Check that the credentials (${asker.credentialAdvice}) are current and may ${action} it.`;
  return asker.denialHint && !isExpiry(failure) ? `${advice} ${asker.denialHint}` : advice;
}

export function isDenial({ status, code = '' }: Failure): boolean {
  return status === 401 || status === 403 || DENIED.test(code);
}

/** Whether the store finds fault with the credentials themselves, and not with what they ask for. */
export function isExpiry({ status, code = '' }: Failure): boolean {
  return status === 401 || EXPIRED.test(code);
}

/** A 503 that says nothing more is a store that is down, or a gateway that cannot reach it. */
export function isThrottling({ status, code = '', retryAfter }: Failure): boolean {
  return status === 429 || THROTTLED.test(code) || (status === 503 && (Boolean(retryAfter) || code === 'backendError'));
}

export function isTransient({ status, code = '' }: Failure): boolean {
  if (DENIED.test(code)) return false;
  // A failure with a status of success is an answer that broke off.
  return (
    status === undefined || status < 300 || status >= 500 || status === 408 || status === 429 || PASSING.includes(code)
  );
}

export function objectMissing(location: string): DriftlineError {
  return new DriftlineError(
    'data_file_missing',
    `${location} is not in the store. Restore it, or try again once its writer has finished.`,
  );
}

export function superseded(location: string): DriftlineError {
  return new DriftlineError(
    'snapshot_superseded',
    `${location} was written again while it was being read. Try again once its writer has finished.`,
  );
}

function reasonOf({ status, code = '' }: Failure): string {
  const isTelling = /^\w{1,60}$/.test(code) && !/^(\d+|Unknown(Error)?|(Rest)?Error)$/.test(code);
  return (
    [status !== undefined && status >= 300 && `HTTP ${status}`, isTelling && code].filter(Boolean).join(' ') ||
    'the answer broke off'
  );
}
