import { effect } from "@preact/signals";
import { expect, test, vi } from "vitest";
import { language } from "../../src/i18n/language";
import type { Sample, Visitor } from "../../src/protocol";
import { dismissNotification, notifications } from "../../src/state/notifications";
import { connectionError, connectionStatus, hasFeature, samples, sendCommand, session } from "../../src/state/session";
import { connectFakeSession, createErrorInfo } from "../fixtures";

test("a patch notifies only the readers of its keys", () => {
  const transport = connectFakeSession();
  const turns: unknown[] = [];
  const dispose = effect(() => void turns.push(session.turn));
  transport.emitPatch({ paused: true });
  transport.emitPatch({ turn: 1 });
  dispose();
  expect(turns).toEqual([0, 1]);
});

test("samples from before a restart of simulated time are dropped", () => {
  const transport = connectFakeSession();
  for (const time_s of [5, 6, 1, 2]) transport.emitMessage({ type: "sample", time_s } as Sample);
  expect(samples.value.map(({ time_s }) => time_s)).toEqual([1, 2]);
});

test("a refused command is shown once, follows the language and stays until dismissed", async () => {
  vi.useFakeTimers();
  connectFakeSession().error = createErrorInfo({ code: "not_your_turn" });
  for (const _ of [1, 2]) expect(await sendCommand({ type: "step" })).toBe(false);
  vi.runAllTimers();
  vi.useRealTimers();
  language.value = "zh";
  expect(notifications.value.map((getText) => getText())).toEqual(["还没轮到你。"]);
  dismissNotification(notifications.value[0]);
  expect(notifications.value).toEqual([]);
});

test("a refused connection keeps its reason until the next hello", () => {
  const transport = connectFakeSession();
  transport.emitMessage({ type: "reply", id: null, error: createErrorInfo({ reason: "server_full" }) });
  transport.listener.onDisconnect();
  expect([connectionStatus.value, connectionError.value?.reason]).toEqual(["lost", "server_full"]);
  connectFakeSession();
  expect([connectionStatus.value, connectionError.value]).toEqual(["open", null]);
});

test("a feature needs both the transport and the user's role", () => {
  const transport = connectFakeSession({}, ["downloads", "training"]);
  const listAvailable = () => (["downloads", "training", "search"] as const).filter(hasFeature);
  expect(listAvailable()).toEqual(["downloads", "training"]);
  transport.emitPatch({ visitor: {} as Visitor });
  expect(listAvailable()).toEqual(["training"]);
});
