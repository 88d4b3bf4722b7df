/** The transport of `flygo site`: the session runs in a worker on the visitor's device. */
import { proxy, wrap } from "comlink";
import type { Command, Job, Picture, ServerMessage } from "../protocol";
import {
  type Feature,
  type FileReference,
  type Queries,
  RequestError,
  type Transport,
  type TransportListener,
} from "../transport/Transport";
import type { Answer, LoadStatus, SiteWorker, StartOptions } from "./SiteWorker";
import { formatTrialLog } from "./trialLog";

async function unwrapAnswer<Result>(pending: Promise<Answer<Result>>): Promise<Result> {
  const answer = await pending;
  if ("error" in answer) throw new RequestError(answer.error);
  return answer.result;
}

export class WorkerTransport implements Transport {
  readonly features = new Set<Feature>(["hint", "manipulation"]);
  private readonly worker = new Worker(new URL("./worker.ts", import.meta.url), { type: "module" });
  private readonly remote = wrap<SiteWorker>(this.worker);
  private readonly pictureUrls = new Map<string, string>();
  private readonly logUrls = new Map<number, string>();
  /** The messages that arrived before `connect`. */
  private readonly backlog: ServerMessage[] = [];
  private listener?: TransportListener;

  constructor(options: StartOptions, onStatus: (status: LoadStatus) => void) {
    if (options.manifest.tether) this.features.add("imageChoice");
    // The worker reports its own errors, but not that its script could not be loaded.
    this.worker.addEventListener("error", ({ message }) => {
      if (!message) onStatus({ stage: "failed", code: "download", detail: "worker script" });
    });
    const receiveMessage = (message: ServerMessage) => {
      if (message.type === "patch") this.createLogUrls(message.state.jobs ?? []);
      if (this.listener) this.listener.onMessage(message);
      else this.backlog.push(message);
    };
    this.remote.start(options, proxy(onStatus), proxy(receiveMessage));
  }

  connect(listener: TransportListener): void {
    this.listener = listener;
    for (const message of this.backlog.splice(0)) listener.onMessage(message);
  }

  sendCommand(command: Command): Promise<void> {
    return unwrapAnswer(this.remote.handleCommand(command));
  }

  query<Name extends keyof Queries>(name: Name, ...parameters: Parameters<Queries[Name]>): ReturnType<Queries[Name]> {
    const result = unwrapAnswer(this.remote.answerQuery(name, parameters));
    return (name === "uploadPicture" ? this.storePreview(result) : result) as ReturnType<Queries[Name]>;
  }

  getFileUrl(file: FileReference): string {
    if (file.kind === "picture") return this.pictureUrls.get(file.id) ?? "";
    return (file.kind === "trials" && this.logUrls.get(file.job)) || "";
  }

  private async storePreview(pending: Promise<unknown>): Promise<Picture> {
    const { picture, preview } = (await pending) as { picture: Picture; preview: Blob };
    this.pictureUrls.set(picture.id, URL.createObjectURL(preview));
    return picture;
  }

  private createLogUrls(jobs: Job[]): void {
    for (const { id, result } of jobs) {
      if (result?.kind !== "choose" || this.logUrls.has(id)) continue;
      this.logUrls.set(id, URL.createObjectURL(new Blob([formatTrialLog(result)], { type: "text/csv" })));
    }
  }
}
