/** The times at which a seat's player or manipulations changed while this page was open, for the charts. */
import { computed, signal } from "@preact/signals";
import { SIDES } from "./players";
import { frame, session } from "./session";

const MAX_CHANGE_COUNT = 20;

export const seatChanges = signal<{ epoch: string; timeS: number; kind: "player" | "manipulation" }[]>([]);

function trackChanges(kind: "player" | "manipulation", getKey: () => string): void {
  computed(() => (session.seats ? getKey() : "")).subscribe(() => {
    const timeS = frame.peek()?.time_s;
    if (timeS === undefined) return;
    seatChanges.value = [...seatChanges.peek(), { epoch: session.epoch, timeS, kind }].slice(-MAX_CHANGE_COUNT);
  });
}

trackChanges("player", () => SIDES.map((side) => session.seats[side].player).join());
trackChanges("manipulation", () =>
  JSON.stringify(session.seats.map((seat) => [seat.stimulated_in_force, seat.silenced_in_force])),
);
