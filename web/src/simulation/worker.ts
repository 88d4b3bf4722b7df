import { expose } from "comlink";
import { SiteWorker } from "./SiteWorker";

const worker = new SiteWorker();
// The playback clock runs in timers, whose errors no caller receives.
addEventListener("error", ({ error }) => worker.reportFailure(error));
expose(worker);
