import type { ComponentChildren } from "preact";

/** A box of limited height that can be scrolled by keyboard. */
export function ScrollArea({ label, children }: { label: string; children: ComponentChildren }) {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: a scrollable element needs the focus to receive arrow keys
    // biome-ignore lint/a11y/useSemanticElements: it groups text, not form controls
    <div class="scrolls" role="group" aria-label={label} tabIndex={0}>
      {children}
    </div>
  );
}
