import { effect } from "@preact/signals";
import { render } from "preact";
import { getLocale, loadLanguage } from "../i18n/language";
import { connectSession } from "../state/session";
import type { Transport } from "../transport/Transport";
import { App } from "./App";
import "../styles/base.css";
import "../styles/widgets.css";
import "../styles/shell.css";
import "../styles/table.css";
import "../styles/board.css";
import "../styles/brains.css";
import "../styles/panels.css";
import "../styles/explanation.css";

/** Render the page into the document's body, showing the session behind `transport`. */
export function mountApp(transport: Transport): void {
  loadLanguage();
  effect(() => {
    document.documentElement.lang = getLocale();
  });
  connectSession(transport);
  render(<App />, document.body);
}
