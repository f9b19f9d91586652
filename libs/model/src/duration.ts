import { z } from 'zod';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000, w: 604_800_000 };
const PATTERN = /^(\d{1,5}(?:\.\d+)?) ?(ms|[smhdw])$/;
const EXPECTED = 'must be a duration such as 30s, 10m, 12h or 7d';

/** Such as `30s` or `7d`, parsed to milliseconds. */
export const Duration = z
  .string(EXPECTED)
  .regex(PATTERN, EXPECTED)
  .meta({ title: 'duration' })
  .transform((text) => {
    const [, amount, unit] = PATTERN.exec(text)!;
    return Number(amount) * UNIT_MS[unit!]!;
  });

/** How long HTTP's `Retry-After` asks to wait, in seconds or until a date (RFC 9110, 10.2.3). Undefined if it asks for no wait. */
export function retryAfterMs(header: string | null | undefined, now: Date): number | undefined {
  if (!header) return undefined;
  const waitMs = /^\d+(\.\d+)?$/.test(header) ? Number(header) * 1000 : Date.parse(header) - now.getTime();
  return waitMs > 0 ? waitMs : undefined;
}
