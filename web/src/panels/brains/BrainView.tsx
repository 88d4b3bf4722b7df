import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import { Vector3 } from "three";
import { defineMessages } from "../../i18n/language";
import type { Circuit, Side } from "../../protocol";
import type { Anatomy } from "../../scene/brain/Anatomy";
import { BrainScene, brainLayout } from "../../scene/brain/BrainScene";
import { getCaptionPosition } from "../../scene/brain/diagramLayout";
import { hasFeature, session, transport } from "../../state/session";
import { useQuery } from "../../state/useQuery";
import { copyAligned } from "../../transport/binary";
import { useScene } from "../../widgets/useScene";
import { DopamineBursts } from "./DopamineBursts";
import { NeuronCard } from "./NeuronCard";

const regionLabels = defineMessages({
  optic: ["Optic lobe", "视叶"],
  kenyon: ["Mushroom body: memory", "蘑菇体：记忆"],
  cord: ["Nerve cord: wings, legs", "腹神经索：翅与足"],
});

const roleLabels = defineMessages({
  projection: ["Inputs: facts about a move", "输入：一步棋的特征"],
  kenyon: ["Kenyon cells", "肯扬细胞"],
  mbon: ["MBONs: value", "MBON：价值"],
  pam: ["Reward", "奖励"],
  ppl1: ["Punishment", "惩罚"],
  input: ["Race inputs (engineered link)", "竞赛输入（人工连接）"],
  descending: ["Descending: the move", "下行神经元：着法"],
});

const messages = defineMessages({ inspect: ["Inspect a neuron", "查看一个神经元"] });

interface SceneLabelProps {
  scene: BrainScene;
  getAnchor: () => Vector3 | null;
  kind: "caption" | "picked-neuron";
  text?: string;
}

function SceneLabel({ scene, getAnchor, kind, text }: SceneLabelProps) {
  const label = useRef<HTMLDivElement>(null);
  useEffect(() => {
    const element = label.current as HTMLElement;
    scene.labelAnchors.set(element, getAnchor);
    return () => void scene.labelAnchors.delete(element);
  }, [scene, getAnchor]);
  return (
    <div ref={label} class={`pin ${kind}`}>
      <span>{text}</span>
    </div>
  );
}

/** Return an anchor beside each region, where its caption hides no cells. */
function getRegionAnchors(anatomy: Anatomy): Record<string, Vector3 | null> {
  const { y } = anatomy.halfSize;
  return {
    optic: anatomy.getCentroid("optic", -1)?.add(new Vector3(0, -0.36, 0)) ?? null,
    kenyon: anatomy.getCentroid("kenyon", 0)?.setY(1.07 * y) ?? null,
    cord: anatomy.getCentroid("cord", 0)?.setY(-1.06 * y) ?? null,
  };
}

/** Return a neuron from which a keyboard user can reach the others through their partners. */
function getFirstMbon({ neurons, role, roles }: Circuit): number {
  return new Int32Array(copyAligned(neurons))[role.indexOf(roles.indexOf("mbon"))];
}

export function BrainView({ side, anatomy }: { side: Side; anatomy?: Anatomy }) {
  const { player, loading } = session.seats[side];
  const [neuron, setNeuron] = useState<number | null>(null);
  const { host, scene } = useScene(
    (element) => anatomy && new BrainScene(element, side, anatomy, setNeuron),
    [anatomy],
  );
  const circuit = useQuery(() => (loading ? null : transport.query("getCircuit", side)), [player, loading]).data;
  useEffect(() => circuit && scene?.setCircuit(circuit), [scene, circuit]);
  const anchors = useMemo(() => (anatomy ? getRegionAnchors(anatomy) : {}), [anatomy]);
  const isAnatomy = brainLayout.value === "anatomy";
  return (
    <>
      <div class="view brain-view" ref={host}>
        {scene &&
          Object.entries(isAnatomy ? regionLabels : roleLabels).map(([key, text]) => (
            <SceneLabel
              key={key}
              scene={scene}
              kind="caption"
              text={text}
              getAnchor={() => (isAnatomy ? anchors[key] : getCaptionPosition(key))}
            />
          ))}
        {scene && neuron !== null && (
          <SceneLabel scene={scene} kind="picked-neuron" getAnchor={() => scene.getNeuronPosition(neuron)} />
        )}
        <DopamineBursts side={side} />
        {circuit && hasFeature("neuronDetails") && (
          <button type="button" class="inspect" onClick={() => setNeuron(getFirstMbon(circuit))}>
            {messages.inspect}
          </button>
        )}
      </div>
      {neuron !== null && hasFeature("neuronDetails") && <NeuronCard side={side} index={neuron} onPick={setNeuron} />}
    </>
  );
}
