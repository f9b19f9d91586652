import { useEffect, useState } from 'react';

const READING_MS = 30_000;
const SIGNS = ['pointermove', 'pointerdown', 'keydown', 'scroll'];

/**
 * `fresh`, unless it has another shape than what is shown and somebody is using the page. It then waits until they
 * have left the page alone for half a minute, or call `release`. What comes under a new `key` never waits.
 */
export function useHeld<T>(
  fresh: T,
  key: string | undefined,
  shapeOf: (value: T) => string,
): { shown: T; release?: () => void } {
  const [held, setHeld] = useState({ key, value: fresh });
  const isInUse = useIsInUse();
  const release = (): void => setHeld({ key, value: fresh });
  if (isInUse && key !== undefined && key === held.key && shapeOf(fresh) !== shapeOf(held.value))
    return { shown: held.value, release };
  if (held.value !== fresh || held.key !== key) release();
  return { shown: fresh };
}

function useIsInUse(): boolean {
  const [isInUse, setInUse] = useState(false);
  useEffect(() => {
    const ended = new AbortController();
    let timer: ReturnType<typeof setTimeout>;
    const notice = (): void => {
      setInUse(true);
      clearTimeout(timer);
      timer = setTimeout(() => setInUse(false), READING_MS);
    };
    notice();
    for (const sign of SIGNS) addEventListener(sign, notice, { passive: true, signal: ended.signal });
    return () => {
      ended.abort();
      clearTimeout(timer);
    };
  }, []);
  return isInUse;
}
