const READS_AT_ONCE = 32;

/** Reads ahead, and yields in the order of `items`. So the fault that is thrown is always the first one. */
export async function* inOrder<Item, Result>(
  items: readonly Item[],
  read: (item: Item) => Promise<Result>,
): AsyncGenerator<[Item, Result]> {
  const started: Promise<Result>[] = [];
  let next = 0;
  try {
    for (const item of items) {
      while (next < items.length && started.length < READS_AT_ONCE) {
        const reading = read(items[next++]!);
        // A failure is thrown when its turn comes.
        reading.catch(() => undefined);
        started.push(reading);
      }
      yield [item, await started.shift()!];
    }
  } finally {
    await Promise.allSettled(started);
  }
}
