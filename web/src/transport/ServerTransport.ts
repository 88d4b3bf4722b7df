/** The transport of `flygo serve`: see docs/server-api.md. All URLs are relative, so it works under any sub-path. */
import { decode } from "@msgpack/msgpack";
import ReconnectingWebSocket from "partysocket/ws";
import type { Command, ErrorResponse, Reply, ServerMessage } from "../protocol";
import {
  FEATURES,
  type FileReference,
  type Queries,
  RequestError,
  type Transport,
  type TransportListener,
} from "./Transport";

type SearchParameters = Record<string, string | number | null | undefined>;

const RECONNECT_OPTIONS = { minReconnectionDelay: 500, maxReconnectionDelay: 3000 };

const getFlyPath = (name: string) => `flies/${encodeURIComponent(name)}`;

export class ServerTransport implements Transport {
  readonly features = new Set(FEATURES);
  private readonly token: string | null;
  private readonly pendingCommands = new Map<number, (error: RequestError | null) => void>();
  private socket?: ReconnectingWebSocket;
  private nextCommandId = 0;

  private readonly queries: Queries = {
    getBody: () => this.fetchJson("body"),
    getBodyMesh: () => this.fetchBytes("body.glb"),
    getNeurons: () => this.fetchMessagePack("neurons"),
    getCircuit: (side) => this.fetchMessagePack(`circuit/${side}`),
    getExplanation: (side) => this.fetchJson(`why/${side}`),
    getNeuron: (index, side) => this.fetchJson(`neurons/${index}`, { side }),
    getEyes: () => this.fetchJson("eyes"),
    getFlyProfile: (name) => this.fetchJson(getFlyPath(name)),
    getJournalPage: (name, before) => this.fetchJson(`${getFlyPath(name)}/journal`, { before }),
    importFly: (file, name) => this.fetchJson("flies", { name }, file),
    listGames: () => this.fetchJson("games"),
    getGame: (number) => this.fetchJson(`games/${number}`),
    openRecord: (file, options) => this.fetchJson("records", { name: file.name, ...options }, file),
    getMoveValues: (request) =>
      this.fetchJson("values", {}, new Blob([JSON.stringify(request)], { type: "application/json" })),
    uploadPicture: (file) => this.fetchJson("pictures", { name: file.name }, file),
  };

  constructor(private readonly pageUrl: string) {
    this.token = new URL(pageUrl).searchParams.get("token");
  }

  connect(listener: TransportListener): void {
    const url = this.resolveUrl("ws", { token: this.token }).replace(/^http/, "ws");
    this.socket = new ReconnectingWebSocket(url, [], RECONNECT_OPTIONS);
    this.socket.binaryType = "arraybuffer";
    this.socket.addEventListener("message", ({ data }) => {
      const message = decode(data) as ServerMessage;
      if (message.type === "reply" && message.id !== null) this.settleCommand(message.id, message);
      else listener.onMessage(message);
    });
    this.socket.addEventListener("close", () => {
      for (const settle of this.pendingCommands.values()) settle(new RequestError(null));
      this.pendingCommands.clear();
      listener.onDisconnect();
    });
  }

  /** A command is rejected rather than queued while disconnected, because the game may change before it arrives. */
  sendCommand(command: Command): Promise<void> {
    return new Promise((resolve, reject) => {
      if (this.socket?.readyState !== ReconnectingWebSocket.OPEN) throw new RequestError(null);
      const id = this.nextCommandId++;
      this.pendingCommands.set(id, (error) => (error ? reject(error) : resolve()));
      this.socket.send(JSON.stringify({ ...command, id }));
    });
  }

  query<Name extends keyof Queries>(name: Name, ...parameters: Parameters<Queries[Name]>): ReturnType<Queries[Name]> {
    return Reflect.apply(this.queries[name], null, parameters);
  }

  getFileUrl(file: FileReference): string {
    switch (file.kind) {
      case "game":
        return this.resolveUrl(`api/games/${file.number}.${file.format}`);
      case "fly":
        return this.resolveUrl(`api/${getFlyPath(file.name)}/export`);
      case "picture":
        return this.resolveUrl(`api/pictures/${file.id}.png`);
      case "trials":
        return this.resolveUrl(`api/jobs/${file.job}.csv`);
      case "events":
        return this.resolveUrl("api/events.csv");
    }
  }

  private settleCommand(id: number, { error }: Reply): void {
    this.pendingCommands.get(id)?.(error && new RequestError(error));
    this.pendingCommands.delete(id);
  }

  private resolveUrl(path: string, search: SearchParameters = {}): string {
    const url = new URL(path, this.pageUrl);
    for (const [key, value] of Object.entries(search)) if (value != null) url.searchParams.set(key, String(value));
    return url.href;
  }

  private async fetchResponse(path: string, search?: SearchParameters, body?: Blob): Promise<Response> {
    const headers: HeadersInit = this.token ? { Authorization: `Bearer ${this.token}` } : {};
    const request = fetch(this.resolveUrl(`api/${path}`, search), { method: body ? "POST" : "GET", headers, body });
    const response = await request.catch(() => Promise.reject(new RequestError(null)));
    if (response.ok) return response;
    // A reverse proxy's own error page is not JSON.
    const errorResponse: ErrorResponse | null = await response.json().catch(() => null);
    throw new RequestError(errorResponse?.error ?? null);
  }

  private async fetchJson<Result>(path: string, search?: SearchParameters, body?: Blob): Promise<Result> {
    return (await this.fetchResponse(path, search, body)).json();
  }

  private async fetchBytes(path: string): Promise<ArrayBuffer> {
    return (await this.fetchResponse(path)).arrayBuffer();
  }

  private async fetchMessagePack<Result>(path: string): Promise<Result> {
    return decode(await this.fetchBytes(path)) as Result;
  }
}
