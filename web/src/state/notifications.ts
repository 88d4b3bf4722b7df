/** Messages that stay on the page until the user dismisses them. */
import { signal } from "@preact/signals";
import { formatError } from "../i18n/errors";

const MAX_NOTIFICATION_COUNT = 4;

/** Returns the text in the selected language. */
type Notification = () => string;

export const notifications = signal<Notification[]>([]);

/** Add a notification, replacing any with the same text. */
export function addNotification(notification: Notification): void {
  const others = notifications.peek().filter((getText) => getText() !== notification());
  notifications.value = [...others, notification].slice(-MAX_NOTIFICATION_COUNT);
}

export function dismissNotification(notification: Notification): void {
  notifications.value = notifications.value.filter((other) => other !== notification);
}

export function reportError(error: Error): void {
  addNotification(() => formatError(error));
}
