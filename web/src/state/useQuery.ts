import { useEffect, useState } from "preact/hooks";

const MIN_INTERVAL_MS = 100;

/**
 * Run `fetchData` whenever one of `dependencies` changes. The previous data stays until the new data arrives, and one
 * request is in flight at a time, so that a session at maximum speed cannot flood the transport.
 */
export function useQuery<Data>(fetchData: () => Promise<Data | null> | null, dependencies: unknown[]) {
  const [result, setResult] = useState<{ data?: Data; error?: Error }>({});
  const [queue] = useState(() => ({ tail: Promise.resolve() }));
  useEffect(() => {
    let isCurrent = true;
    queue.tail = queue.tail.then(async () => {
      if (!isCurrent) return;
      try {
        setResult({ data: (await fetchData()) ?? undefined });
      } catch (error) {
        setResult({ error: error as Error });
      }
      await new Promise((resolve) => setTimeout(resolve, MIN_INTERVAL_MS));
    });
    return () => {
      isCurrent = false;
    };
  }, dependencies);
  return result;
}
