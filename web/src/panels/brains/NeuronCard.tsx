import { defineMessages, translateCode } from "../../i18n/language";
import { GROUP_COLORS } from "../../palette";
import type { Partner, Side } from "../../protocol";
import { groupNames } from "../../state/neuronGroups";
import { session, transport } from "../../state/session";
import { useQuery } from "../../state/useQuery";
import { CloseButton } from "../../widgets/Dialog";

const MAX_PARTNER_COUNT = 4;

const transmitters = defineMessages({
  acetylcholine: ["acetylcholine", "乙酰胆碱"],
  gaba: ["GABA", "GABA"],
  glutamate: ["glutamate", "谷氨酸"],
  glycine: ["glycine", "甘氨酸"],
  histamine: ["histamine", "组胺"],
  dopamine: ["dopamine", "多巴胺"],
  serotonin: ["serotonin", "血清素"],
  octopamine: ["octopamine", "章鱼胺"],
  "": ["unknown transmitter", "递质未知"],
});

const messages = defineMessages({
  neuron: ["Neuron", "神经元"],
  untyped: ["No type", "未分型"],
  inputs: ["Strongest inputs (synapses)", "最强的输入（突触数）"],
  outputs: ["Strongest outputs (synapses)", "最强的输出（突触数）"],
  estimated: ["position estimated", "位置为估计值"],
});

interface Props {
  side: Side;
  index: number;
  onPick: (index: number | null) => void;
}

export function NeuronCard({ side, index, onPick }: Props) {
  const { data: neuron } = useQuery(() => transport.query("getNeuron", index, side), [index, session.moves]);
  if (!neuron) return null;
  const renderPartners = (title: string, partners: Partner[]) => (
    <div>
      <h4>{title}</h4>
      {partners.slice(0, MAX_PARTNER_COUNT).map((partner) => (
        <button type="button" key={partner.index} onClick={() => onPick(partner.index)}>
          <span>{partner.type || partner.id}</span> <b>{partner.synapses}</b>
        </button>
      ))}
    </div>
  );
  const facts = [
    translateCode(groupNames, neuron.group),
    translateCode(transmitters, neuron.transmitter),
    neuron.rate_hz !== null && `${neuron.rate_hz.toFixed(1)} Hz`,
    neuron.position_estimated && messages.estimated,
  ];
  return (
    <aside class="neuron" aria-label={messages.neuron}>
      <header class="row">
        <h3 style={{ color: GROUP_COLORS[neuron.group] }}>{neuron.type || messages.untyped}</h3>
        <span class="note grow">id {neuron.id}</span>
        <CloseButton onClose={() => onPick(null)} />
      </header>
      <p>{facts.filter(Boolean).join(" · ")}</p>
      {renderPartners(messages.inputs, neuron.inputs)}
      {renderPartners(messages.outputs, neuron.outputs)}
    </aside>
  );
}
