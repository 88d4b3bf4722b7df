import { useEffect, useState } from "preact/hooks";
import { defineMessages } from "../../i18n/language";
import { formatCount } from "../../i18n/numbers";
import type { Side } from "../../protocol";
import { frame } from "../../state/session";

const DISPLAY_DURATION_MS = 1600;
/** A few cells of the other kind fire with any burst; below this fraction they are not shown. */
const MIN_BURST_FRACTION = 0.1;
const NO_SPIKES = { reward: 0, punishment: 0 };

const messages = defineMessages({
  reward: ["▲ Reward", "▲ 奖励"],
  punishment: ["▼ Punishment", "▼ 惩罚"],
  spikes: [(spikes: string) => `${spikes} spikes`, (spikes) => `${spikes} 次放电`],
});

/** Shows the spike counts of the dopamine bursts during a learning update. */
export function DopamineBursts({ side }: { side: Side }) {
  const [spikes, setSpikes] = useState(NO_SPIKES);
  useEffect(() => {
    let timer = 0;
    const unsubscribe = frame.subscribe((latest) => {
      const fly = latest?.sides[side];
      if (fly?.phase !== "learning" || fly.reward + fly.punishment === 0) return;
      setSpikes(({ reward, punishment }) => ({ reward: reward + fly.reward, punishment: punishment + fly.punishment }));
      timer ||= window.setTimeout(() => {
        timer = 0;
        setSpikes(NO_SPIKES);
      }, DISPLAY_DURATION_MS);
    });
    return () => {
      unsubscribe();
      clearTimeout(timer);
    };
  }, [side]);
  return (
    <>
      {(["reward", "punishment"] as const).map(
        (kind) =>
          spikes[kind] > MIN_BURST_FRACTION * (spikes.reward + spikes.punishment) && (
            <p key={kind} class={`burst ${kind}`}>
              <b>{messages[kind]}</b> {messages.spikes(formatCount(spikes[kind]))}
            </p>
          ),
      )}
    </>
  );
}
