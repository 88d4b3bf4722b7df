/** English and Simplified Chinese. Each message is defined as a pair, next to the component that shows it. */
import { signal } from "@preact/signals";

export type Language = "en" | "zh";

export const language = signal<Language>("en");

export const getLocale = (): string => (language.value === "zh" ? "zh-CN" : "en");

/** Select the stored language, or else the browser's. */
export function loadLanguage(): void {
  language.value = (localStorage.getItem("language") ?? navigator.language).startsWith("zh") ? "zh" : "en";
}

export function setLanguage(next: Language): void {
  localStorage.setItem("language", next);
  language.value = next;
}

/** Convert [English, Chinese] pairs to an object whose properties follow the selected language. */
export function defineMessages<English>(
  pairs: { [Key in keyof English]: [English[Key], NoInfer<English[Key]>] },
): Readonly<English> {
  const messages = {} as English;
  for (const key in pairs) {
    Object.defineProperty(messages, key, { enumerable: true, get: () => pairs[key][language.value === "zh" ? 1 : 0] });
  }
  return messages;
}

/** Return the message for a protocol code, or the code without underscores if there is none. */
export function translateCode(messages: Readonly<Record<string, string>>, code: string): string {
  return Object.hasOwn(messages, code) ? messages[code] : code.replaceAll("_", " ");
}

export function formatList(items: string[]): string {
  return new Intl.ListFormat(getLocale()).format(items);
}
