import { useMemo, useSyncExternalStore } from 'react';
import { fragmentOf, type Place } from '#model';

/** The view that the URL names. */
export function usePlace(): Place {
  const fragment = useSyncExternalStore(onHashChange, () => location.hash);
  return useMemo(() => placeIn(fragment), [fragment]);
}

/** For a timer, which may outlive the view that set it. */
export const placeNow = (): Place => placeIn(location.hash);

function placeIn(fragment: string): Place {
  // Only a column's name, and a value in it, may be empty.
  const given = [...new URLSearchParams(fragment.slice(1))].filter(
    ([name, text]) => text || ['column', 'of'].includes(name),
  );
  return Object.fromEntries(given);
}

export function goTo(place: Place): void {
  location.hash = fragmentOf(place);
}

/** Changes the URL, and adds no step for the back button. */
export function renameTo(place: Place): void {
  location.replace(fragmentOf(place));
}

function onHashChange(listener: () => void): () => void {
  addEventListener('hashchange', listener);
  return () => removeEventListener('hashchange', listener);
}
