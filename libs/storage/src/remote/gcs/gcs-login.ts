import { GoogleAuth } from 'google-auth-library';
import pTimeout from 'p-timeout';
import { DriftlineError, messageOf } from '#model';
import { grantedFor, type Opening } from '../bucket.js';
import { isSwitchedOn, timeoutMs } from '../settings.js';

export const GOOGLE = 'https://storage.googleapis.com';

export interface Login {
  /** Without a closing slash. */
  endpoint: string;
  /** The headers that say who asks, renewed when they expire. Absent if nobody does. */
  headers?(): Promise<Record<string, string>>;
}

/** Requests go without credentials if there are none at all, but not if some are set up and fail. */
export async function findLogin(opening: Opening): Promise<Login> {
  const { GOOGLE_STORAGE_ENDPOINT, STORAGE_EMULATOR_HOST } = process.env;
  const granted = grantedFor('gcs', opening);
  const endpoint = endpointOf(granted?.endpoint || GOOGLE_STORAGE_ENDPOINT || STORAGE_EMULATOR_HOST);
  if (granted) return { endpoint, headers: async () => ({ authorization: `Bearer ${granted.token}` }) };
  if (isSwitchedOn('GOOGLE_SKIP_SIGNATURE') || (STORAGE_EMULATOR_HOST && !GOOGLE_STORAGE_ENDPOINT)) return { endpoint };

  const { httpAgent, httpsAgent } = opening.agents;
  const auth = new GoogleAuth({
    scopes: 'https://www.googleapis.com/auth/devstorage.read_write',
    // No request needs a project. Without one, the library runs gcloud and asks the metadata server for it.
    projectId: 'none',
    clientOptions: {
      transporterOptions: { timeout: timeoutMs(), agent: (url) => (url.protocol === 'http:' ? httpAgent : httpsAgent) },
    },
  });
  try {
    const client = await pTimeout(auth.getClient(), { milliseconds: timeoutMs() });
    return { endpoint, headers: () => client.getRequestHeaders() };
  } catch (error) {
    if (messageOf(error).startsWith('Could not load the default credentials')) return { endpoint };
    throw error;
  }
}

/** An emulator is often named as `host:port`, or with the API's path. */
function endpointOf(written: string | undefined): string {
  if (!written) return GOOGLE;
  const url = written.includes('://')
    ? written
    : `${written === process.env.STORAGE_EMULATOR_HOST ? 'http' : 'https'}://${written}`;
  if (/^https?:/.test(url) && URL.canParse(url)) return url.replace(/(\/storage\/v1)?\/*$/, '');
  const advice = 'Write GOOGLE_STORAGE_ENDPOINT or STORAGE_EMULATOR_HOST as http://host:port.';
  throw new DriftlineError('invalid_config', `The address of Google Cloud Storage is not a URL. ${advice}`);
}
