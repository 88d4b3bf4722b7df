import { useEffect, useRef, useState } from "preact/hooks";

/** Mount a three.js scene in the `host` element, and recreate it when one of `dependencies` changes. */
export function useScene<Scene extends { dispose(): void }>(
  createScene: (host: HTMLElement) => Scene | undefined,
  dependencies: unknown[],
) {
  const host = useRef<HTMLDivElement>(null);
  const [scene, setScene] = useState<Scene | undefined>(undefined);
  useEffect(() => {
    const created = host.current ? createScene(host.current) : undefined;
    setScene(created);
    return () => created?.dispose();
  }, dependencies);
  return { host, scene };
}
