import { useMemo, useSyncExternalStore } from 'react';
import { fragmentOf, type Place } from '#model';

/** The view that the URL names. */
export function usePlace(): Place {
  const fragment = useSyncExternalStore(onHashChange, () => location.hash);
  return useMemo(() => {
    // Only a column's name, and a value in it, may be empty.
    const given = [...new URLSearchParams(fragment.slice(1))].filter(
      ([name, text]) => text || ['column', 'of'].includes(name),
    );
    return Object.fromEntries(given);
  }, [fragment]);
}

export function goTo(place: Place): void {
  location.hash = fragmentOf(place);
}

function onHashChange(listener: () => void): () => void {
  addEventListener('hashchange', listener);
  return () => removeEventListener('hashchange', listener);
}
