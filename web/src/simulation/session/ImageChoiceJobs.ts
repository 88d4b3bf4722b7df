/** Runs two-image choices one after another, between the frames of the game. */
import type { ChoiceResult, ChooseCommand, Job, Picture } from "../../protocol";
import { CommandError } from "../errors";
import type { Resources } from "../Resources";
import type { Image } from "../tether/optics";
import { yieldToEventLoop } from "../tether/Tether";
import type { Publisher } from "./Publisher";
import { decodePicture } from "./pictures";

const DEFAULT_TRIAL_COUNT = 40;

export class ImageChoiceJobs {
  private readonly pictures = new Map<string, { picture: Picture; image: Image }>();
  private readonly jobs: Job[] = [];
  /** The commands of the unfinished jobs, as JSON. */
  private readonly activeCommands = new Map<Job, string>();
  private queue = Promise.resolve();

  constructor(
    private readonly resources: Resources,
    private readonly publisher: Publisher,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  private get entry() {
    const { tether } = this.resources.manifest;
    if (!tether) throw new CommandError("refused", "This connectome has no sight.", "no_sight");
    return tether;
  }

  async addPicture(file: File): Promise<{ picture: Picture; preview: Blob }> {
    const { image, preview } = await decodePicture(file, this.entry.screen_pixels);
    const picture = { id: String(this.pictures.size), name: file.name };
    this.pictures.set(picture.id, { picture, image });
    return { picture, preview };
  }

  submitJob(command: ChooseCommand): void {
    const key = JSON.stringify(command);
    if (command.unique && [...this.activeCommands.values()].includes(key)) return;
    const [first, second] = command.pictures.map((id) => this.pictures.get(id));
    if (!first || !second) throw new CommandError("not_found", "There is no such picture.", "picture_missing");
    const job: Job = {
      id: this.jobs.length + 1,
      kind: "choose",
      fly: this.entry.fly,
      player: null,
      what: null,
      status: "queued",
      phase: "queued",
      step: "",
      done: 0,
      total: 0,
      phase_fraction: null,
      curve: [],
      result: null,
      error: null,
    };
    this.jobs.push(job);
    this.activeCommands.set(job, key);
    this.updateJob(job, {});
    this.queue = this.queue
      .then(() => this.runJob(job, command, [first.picture, second.picture], [first.image, second.image]))
      .catch((error) =>
        job.status === "cancelled" && error instanceof CommandError ? undefined : this.onFailure(error),
      );
  }

  cancelJob(id: number): void {
    const job = this.jobs[id - 1];
    if (this.activeCommands.delete(job)) this.updateJob(job, { status: "cancelled" });
  }

  private updateJob(job: Job, changes: Partial<Job>): void {
    Object.assign(job, changes);
    this.publisher.publishState({ jobs: this.jobs });
  }

  private async runJob(job: Job, command: ChooseCommand, pictures: [Picture, Picture], images: Image[]): Promise<void> {
    const reportProgress = async (changes: Partial<Job>) => {
      await yieldToEventLoop();
      if (job.status === "cancelled") throw new CommandError("refused", `Job ${job.id} was cancelled.`);
      this.updateJob(job, changes);
    };
    await reportProgress({ status: "running", phase: "loading" });
    const tether = await this.resources.loadTether(this.entry.file);
    const { rewarded = null, trials: trialCount = DEFAULT_TRIAL_COUNT } = command;
    const trials = await tether.runTrials(images, rewarded, trialCount, job.id, (done, total) =>
      reportProgress({ phase: "choosing", done, total }),
    );
    const fraction = trials.filter(({ chosen }) => chosen === 0).length / trials.length;
    const result: ChoiceResult = {
      kind: "choose",
      fly: this.entry.fly,
      pictures,
      shares: [fraction, 1 - fraction],
      rewarded,
      measure: tether.neck ? "head_turn" : "value",
      trials,
    };
    this.activeCommands.delete(job);
    this.updateJob(job, { status: "done", result });
  }
}
