/** Semantic colors shared by the scenes, charts and panels. */

export const SIDE_COLORS = ["#4fd6e8", "#ff8cc6"];
export const REWARD_COLOR = "#3dfc8b";
export const PUNISHMENT_COLOR = "#ff4757";

export const GROUP_COLORS: Record<string, string> = {
  projection: "#3d8bff",
  input: "#3d8bff",
  kenyon: "#ffc933",
  mbon: "#ff7a29",
  pam: REWARD_COLOR,
  ppl1: "#19c2a0",
  descending: "#e35cff",
  wing_motor: "#ff6f9c",
  leg_motor: "#ffb3a0",
  neck_motor: "#e8e08a",
  optic: "#7ae6ff",
  visual_projection: "#7fb0ff",
  sensory: "#b8f06a",
  apl: "#ffffff",
  central: "#a79bff",
  cord: "#8c9cff",
};

const HEAT_STOPS = [
  [38, 70, 200],
  [150, 50, 220],
  [255, 40, 90],
];

/** Map each value to an intensity in [0, 1], squared to emphasize the best few, and to an sRGB color (0 to 255). */
export function createHeatMap(values: Record<string, number>): { point: string; intensity: number; rgb: number[] }[] {
  const minValue = Math.min(...Object.values(values));
  const range = Math.max(...Object.values(values)) - minValue;
  return Object.entries(values).map(([point, value]) => {
    const intensity = range > 0 ? ((value - minValue) / range) ** 2 : 0.5;
    const [from, to, weight] =
      intensity < 0.5
        ? [HEAT_STOPS[0], HEAT_STOPS[1], 2 * intensity]
        : [HEAT_STOPS[1], HEAT_STOPS[2], 2 * intensity - 1];
    return { point, intensity, rgb: from.map((channel, index) => channel + (to[index] - channel) * weight) };
  });
}
