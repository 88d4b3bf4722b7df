import { X } from "lucide-preact";
import type { ComponentChildren } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { defineMessages } from "../i18n/language";
import { IconButton } from "./IconButton";

const messages = defineMessages({ close: ["Close", "关闭"] });

export function CloseButton({ onClose }: { onClose: () => void }) {
  return <IconButton icon={X} label={messages.close} onClick={onClose} />;
}

interface Props {
  title: string;
  onClose: () => void;
  children: ComponentChildren;
}

/** A modal dialog. It focuses its `autofocus` descendant, and returns the focus to its opener when it unmounts. */
export function Dialog({ title, onClose, children }: Props) {
  const dialog = useRef<HTMLDialogElement>(null);
  useEffect(() => {
    const opener = document.activeElement as HTMLElement | null;
    dialog.current?.showModal();
    return () => queueMicrotask(() => opener?.focus({ preventScroll: true }));
  }, []);
  return (
    <dialog ref={dialog} aria-label={title} onClose={onClose}>
      <header class="row">
        <h2 class="grow">{title}</h2>
        <CloseButton onClose={onClose} />
      </header>
      {children}
    </dialog>
  );
}
