/** Shaders for cells, connections and pulses. All read each cell's position and activity from one texture. */
import { POINT_SIZE_CHUNK } from "./materials";

export const TEXTURE_WIDTH = 256;

/** The `position` attribute holds the sender index, the receiver index and the curve parameter in [0, 1]. */
export const createShaderHeader = (roleCount: number) => /* glsl */ `
  uniform sampler2D cells;
  uniform vec3 colors[${roleCount}], spikeColors[${roleCount}];
  uniform float selection[${roleCount}], sizes[${roleCount}];
  ${POINT_SIZE_CHUNK}
  attribute float role;
  varying vec3 emission;

  vec4 readCell(float index) {
    return texelFetch(cells, ivec2(int(index) % ${TEXTURE_WIDTH}, int(index) / ${TEXTURE_WIDTH}), 0);
  }

  vec4 projectCurvePoint() {
    vec3 from = readCell(position.x).xyz, to = readCell(position.y).xyz, middle = (from + to) / 2.0;
    vec3 control = vec3(middle.x * mix(0.55, 0.8, anatomy), middle.y, middle.z + 0.25 * anatomy * distance(from, to));
    vec3 curvePoint = mix(mix(from, control, position.z), mix(control, to, position.z), position.z);
    return projectionMatrix * modelViewMatrix * vec4(curvePoint, 1.0);
  }`;

export const STATIC_CONNECTION = /* glsl */ `
  void main() {
    gl_Position = projectCurvePoint();
    emission = colors[int(role)] * selection[int(role)] * mix(0.012, 0.004, anatomy);
  }`;

export const ACTIVE_CONNECTION = /* glsl */ `
  void main() {
    float activity = readCell(position.x).w * selection[int(role)];
    gl_Position = activity > 0.1 ? projectCurvePoint() : vec4(2.0, 2.0, 2.0, 1.0);
    emission = spikeColors[int(role)] * activity * mix(0.09, 0.022, anatomy) * (1.2 - 0.7 * position.z);
  }`;

export const PULSE = /* glsl */ `
  attribute float strength;
  void main() {
    gl_Position = projectCurvePoint();
    gl_PointSize = getPointSize(0.012 + 0.026 * strength);
    emission = mix(spikeColors[int(role)], vec3(1.0), 0.35) * strength * selection[int(role)];
  }`;

export const CELL = /* glsl */ `
  uniform float punishmentRole;
  varying float ring;
  void main() {
    int code = int(role);
    vec4 state = readCell(position.x);
    gl_Position = projectionMatrix * modelViewMatrix * vec4(state.xyz, 1.0);
    ring = role == punishmentRole ? smoothstep(0.05, 0.3, state.w) : 0.0;
    float size = sizes[code] * mix(1.4, 0.8, anatomy) * (1.0 + 1.6 * state.w + 3.0 * ring);
    gl_PointSize = clamp(getPointSize(size), 2.0, 120.0);
    vec3 color = mix(colors[code], spikeColors[code], smoothstep(0.0, 0.3, state.w));
    emission = color * selection[code] * mix(mix(0.5, 0.16, anatomy), mix(0.9, 0.45, anatomy), state.w);
  }`;

/** Active cells are discs and PPL1 cells are rings, so that reward and punishment differ in shape as well as color. */
export const CELL_FRAGMENT = /* glsl */ `
  varying vec3 emission;
  varying float ring;
  void main() {
    float radius = 2.0 * length(gl_PointCoord - 0.5);
    float disc = 0.55 * pow(max(1.0 - radius, 0.0), 2.0) + 0.6 * smoothstep(0.42, 0.2, radius);
    float annulus = smoothstep(0.12, 0.0, abs(radius - 0.8)) + smoothstep(0.2, 0.1, radius);
    gl_FragColor = vec4(min(emission * mix(disc, annulus, ring), 1.0), 1.0);
  }`;
