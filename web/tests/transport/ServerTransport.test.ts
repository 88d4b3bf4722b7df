import { encode } from "@msgpack/msgpack";
import { expect, test, vi } from "vitest";
import { ServerTransport } from "../../src/transport/ServerTransport";
import { createErrorInfo } from "../fixtures";

const sockets = vi.hoisted(() => [] as (EventTarget & { url: string; sent: string[] })[]);

vi.mock("partysocket/ws", () => ({
  default: class FakeSocket extends EventTarget {
    static OPEN = 1;
    readyState = 1;
    sent: string[] = [];
    constructor(readonly url: string) {
      super();
      sockets.unshift(this);
    }
    send(text: string): void {
      this.sent.push(text);
    }
  },
}));

const PAGE_URL = "https://museum.example/flies/?token=secret#top";

function connectTransport(): ServerTransport {
  const transport = new ServerTransport(PAGE_URL);
  transport.connect({ onMessage: () => {}, onDisconnect: () => {} });
  return transport;
}

test("every URL stays under the page's sub-path", async () => {
  const fetchMock = vi.fn(async () => Response.json({}));
  vi.stubGlobal("fetch", fetchMock);
  const transport = connectTransport();
  await transport.query("getJournalPage", "a/b?", 0);
  expect(sockets[0].url).toBe("wss://museum.example/flies/ws?token=secret");
  expect(transport.getFileUrl({ kind: "game", number: 3, format: "pgn" })).toBe(
    "https://museum.example/flies/api/games/3.pgn",
  );
  expect(fetchMock).toHaveBeenCalledWith(
    "https://museum.example/flies/api/flies/a%2Fb%3F/journal?before=0",
    expect.objectContaining({ method: "GET", headers: { Authorization: "Bearer secret" } }),
  );
});

test("replies settle their own commands, and a disconnect rejects the rest", async () => {
  const transport = connectTransport();
  const results = Promise.allSettled([1, 2, 3].map(() => transport.sendCommand({ type: "step" })));
  const [accepted, refused] = sockets[0].sent.map((text) => JSON.parse(text).id);
  const error = createErrorInfo({});
  for (const reply of [
    { id: refused, error },
    { id: accepted, error: null },
  ]) {
    sockets[0].dispatchEvent(new MessageEvent("message", { data: encode({ type: "reply", ...reply }) }));
  }
  sockets[0].dispatchEvent(new Event("close"));
  expect(await results).toMatchObject([
    { status: "fulfilled" },
    { reason: { info: error } },
    { reason: { info: null } },
  ]);
});

test("a proxy's error page counts as an unreachable server", async () => {
  vi.stubGlobal("fetch", async () => new Response("<h1>Bad Gateway</h1>", { status: 502 }));
  await expect(new ServerTransport(PAGE_URL).query("listGames")).rejects.toMatchObject({ info: null });
});
