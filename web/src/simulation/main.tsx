/** The entry of the static site. The page is mounted only after the self-check has passed. */
import { render } from "preact";
import kernelUrl from "../../build/kernel.wasm?url";
import { loadLanguage } from "../i18n/language";
import { mountApp } from "../shell/mountApp";
import { describeFailure, SiteError } from "./errors";
import { LoadingScreen } from "./LoadingScreen";
import type { Manifest } from "./manifest";
import type { LoadStatus } from "./SiteWorker";
import { WorkerTransport } from "./WorkerTransport";

const { dataset } = document.documentElement;

async function fetchFile(url: string): Promise<Response> {
  const response = await fetch(url, { cache: "no-cache" }).catch(() => null);
  if (!response?.ok) throw new SiteError("download", url);
  return response;
}

function showStatus(status: LoadStatus, title = ""): void {
  dataset.selfCheck = status.stage === "failed" ? "failed" : "pending";
  if (status.stage === "checking") performance.mark("downloaded");
  render(<LoadingScreen status={status} title={title} />, document.body);
}

async function startSite(): Promise<void> {
  const manifest: Manifest = await (await fetchFile("site.json")).json();
  const options = {
    manifest,
    siteUrl: new URL(".", location.href).href,
    wasm: await (await fetchFile(kernelUrl)).arrayBuffer(),
    runsFullCheck: new URLSearchParams(location.search).get("check") === "all",
  };
  const transport = new WorkerTransport(options, (status) => {
    if (status.stage !== "ready") return showStatus(status, manifest.title);
    mountApp(transport);
    performance.mark("playable", { detail: status.reports });
    dataset.selfCheck = "passed";
  });
}

loadLanguage();
showStatus({ stage: "downloading", doneBytes: 0, totalBytes: 0 });
startSite().catch((error) => showStatus({ stage: "failed", ...describeFailure(error) }));
