/** Everything that runs in the worker: the download, the kernel, the self-check and the session. */
import type { Circuit, Command, ErrorInfo, FlySummary, Neurons, ServerMessage, Side } from "../protocol";
import { DataFiles } from "./download";
import { CommandError, describeFailure, type Failure } from "./errors";
import { Kernel } from "./Kernel";
import type { Manifest, ModelData } from "./manifest";
import { type CheckReport, Resources } from "./Resources";
import { CommandHandler } from "./session/CommandHandler";
import { ImageChoiceJobs } from "./session/ImageChoiceJobs";
import { Publisher } from "./session/Publisher";

export type LoadStatus =
  | { stage: "downloading"; doneBytes: number; totalBytes: number }
  | { stage: "checking" }
  | { stage: "ready"; reports: CheckReport[] | null }
  | ({ stage: "failed" } & Failure);

/** Errors lose their class between threads, so a rejection is returned as a value. */
export type Answer<Result> = { result: Result } | { error: ErrorInfo | null };

export interface StartOptions {
  manifest: Manifest;
  siteUrl: string;
  wasm: ArrayBuffer;
  runsFullCheck: boolean;
}

/** The page lists the flies that can be tethered under `state.flies`. */
function listTetheredFlies({ tether }: Manifest): FlySummary[] {
  if (!tether) return [];
  const summary = { games: 0, rules: null, playable: false, goal: 0, checkpoints: [], revision: "" };
  return [{ name: tether.fly, game: "gomoku", ...summary }];
}

export class SiteWorker {
  private resources!: Resources;
  private handler!: CommandHandler;
  private jobs!: ImageChoiceJobs;
  private reportStatus!: (status: LoadStatus) => void;
  private commandQueue: Promise<unknown> = Promise.resolve();
  private hasFailed = false;

  private readonly queries = {
    getBody: () => this.handler.session.variant.body,
    getBodyMesh: () => this.resources.files.readBytes(this.resources.manifest.mesh_file),
    getNeurons: () => this.resources.neurons,
    getExplanation: (side: Side) => this.handler.session.explanations[side],
    getCircuit: (side: Side) => {
      const entry = this.resources.manifest.players[this.handler.session.slots[side].spec];
      return entry ? this.resources.files.readDocument<Circuit>(entry.circuit_file) : null;
    },
    uploadPicture: (file: File) => this.jobs.addPicture(file),
  };

  async start(
    options: StartOptions,
    reportStatus: (status: LoadStatus) => void,
    send: (message: ServerMessage) => void,
  ) {
    this.reportStatus = reportStatus;
    await this.answerRequest(async () => {
      const { manifest, runsFullCheck } = options;
      this.resources = await this.loadResources(options);
      const reports = runsFullCheck ? await this.resources.runFullCheck() : null;
      const state = { ...manifest.state, flies: listTetheredFlies(manifest) };
      send({ type: "hello", may_control: true, limits: manifest.limits, state, events: [], samples: [] });
      const publisher = new Publisher(state, send);
      this.jobs = new ImageChoiceJobs(this.resources, publisher, (error) => this.reportFailure(error));
      this.handler = new CommandHandler(this.resources, publisher, this.jobs);
      await this.handler.startVariant(manifest.variants[0]);
      reportStatus({ stage: "ready", reports });
    });
  }

  handleCommand(command: Command): Promise<Answer<void>> {
    const answer = this.commandQueue.then(() => this.answerRequest(() => this.handler.handleCommand(command)));
    this.commandQueue = answer;
    return answer;
  }

  answerQuery(name: string, parameters: unknown[]): Promise<Answer<unknown>> {
    return this.answerRequest(() => {
      if (!Object.hasOwn(this.queries, name)) throw new CommandError("refused", `A static site has no query ${name}.`);
      return Reflect.apply(this.queries[name as keyof typeof this.queries], null, parameters);
    });
  }

  /** End the session. Nothing runs after a failed self-check. */
  reportFailure(error: unknown): void {
    this.hasFailed = true;
    this.handler?.stop();
    this.reportStatus({ stage: "failed", ...describeFailure(error) });
  }

  private async answerRequest<Result>(compute: () => Result | Promise<Result>): Promise<Answer<Result>> {
    try {
      if (!this.hasFailed) return { result: await compute() };
    } catch (error) {
      if (error instanceof CommandError) return { error: error.info };
      this.reportFailure(error);
    }
    return { error: null };
  }

  private async loadResources({ manifest, siteUrl, wasm }: StartOptions): Promise<Resources> {
    const kernel = await Kernel.create(wasm, manifest.state.neurons, manifest.state.edges);
    const files = new DataFiles(siteUrl, manifest.file_sizes);
    await files.downloadFiles((doneBytes, totalBytes) => {
      if (!this.hasFailed) this.reportStatus({ stage: "downloading", doneBytes, totalBytes });
    });
    this.reportStatus({ stage: "checking" });
    const model = await files.readDocument<ModelData>(manifest.model_file);
    await kernel.loadGraph(files, model, manifest.edge_chunks);
    return new Resources(manifest, files, kernel, model, await files.readDocument<Neurons>(manifest.neurons_file));
  }
}
