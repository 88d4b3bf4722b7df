import { signal } from "@preact/signals";
import { Network, Sparkles, Zap } from "lucide-preact";
import { defineMessages } from "../i18n/language";
import { formatCount } from "../i18n/numbers";
import { GROUP_COLORS, REWARD_COLOR } from "../palette";
import { session } from "../state/session";

const STORAGE_KEY = "introduction-dismissed";

const messages = defineMessages({
  label: ["What am I watching?", "我在看什么？"],
  wiringTitle: ["A fly's wiring, running", "一张运转起来的果蝇线路图"],
  measured: [
    (neurons: string) =>
      `Scientists mapped which nerve cell talks to which in a fruit fly: a connectome. Each fly here simulates ${neurons} cells on it.`,
    (neurons) =>
      `科学家绘制了果蝇体内哪个神经细胞连着哪个，这就是“连接组”。这里的每只果蝇都按这张图运行 ${neurons} 个模拟细胞。`,
  ],
  generated: [
    (neurons: string) =>
      `A connectome maps which nerve cell talks to which. Each fly here simulates ${neurons} cells on a generated imitation of one.`,
    (neurons) =>
      `“连接组”是记录哪个神经细胞连着哪个的线路图。这里的每只果蝇运行 ${neurons} 个模拟细胞，线路是仿照果蝇人工生成的。`,
  ],
  spikesTitle: ["Flashes choose the move", "闪光决定着法"],
  spikes: [
    "Each flash in the brain is one cell firing. The fly is shown each possible move, and the one that excites it most is played.",
    "大脑里的每次闪光都是一个细胞在放电。果蝇逐个察看可走的棋，最让它兴奋的那一步就是它的着法。",
  ],
  learningTitle: ["Dopamine teaches it", "多巴胺教它进步"],
  learning: [
    "Green reward and red punishment change its connections, as when a real fly learns a smell.",
    "好棋带来绿色的奖励，坏棋带来红色的惩罚。它的神经连接随之改变，就像真果蝇记住一种气味那样。",
  ],
  dismiss: ["Got it", "知道了"],
});

export const getIntroductionLabel = () => messages.label;

const isDismissed = signal(localStorage.getItem(STORAGE_KEY) === "true");

export function toggleIntroduction(): void {
  isDismissed.value = !isDismissed.value;
  localStorage.setItem(STORAGE_KEY, String(isDismissed.value));
}

/** Three statements for a visitor who has never heard of a connectome. */
export function Introduction() {
  if (isDismissed.value) return null;
  const wiring = (session.is_stand_in ? messages.generated : messages.measured)(formatCount(session.neurons));
  const items = [
    { Icon: Network, color: GROUP_COLORS.optic, title: messages.wiringTitle, text: wiring },
    { Icon: Zap, color: GROUP_COLORS.kenyon, title: messages.spikesTitle, text: messages.spikes },
    { Icon: Sparkles, color: REWARD_COLOR, title: messages.learningTitle, text: messages.learning },
  ];
  return (
    <section class="introduction" aria-label={messages.label}>
      {items.map(({ Icon, color, title, text }) => (
        <p key={color} style={{ "--color": color }}>
          <Icon size={22} />
          <span>
            <b>{title}</b> {text}
          </span>
        </p>
      ))}
      <button type="button" onClick={toggleIntroduction}>
        {messages.dismiss}
      </button>
    </section>
  );
}
