/** Helpers and shader chunks shared by the brain's materials. */
import { Color, CustomBlending, type IUniform, OneFactor, OneMinusSrcColorFactor, ShaderMaterial } from "three";
import { GROUP_COLORS } from "../../palette";

export type Uniforms = Record<string, IUniform>;

/** The brain is rendered directly in sRGB, so this undoes three.js's conversion to linear. */
export const parseRawColor = (style: string): Color => new Color(style).convertLinearToSRGB();
export const getGroupColors = (groups: string[]): Color[] =>
  groups.map((group) => parseRawColor(GROUP_COLORS[group] ?? GROUP_COLORS.central));

/** Use screen blending, which approaches white smoothly where additive blending would clip. */
export function createEmissiveMaterial(
  uniforms: Uniforms,
  vertexShader: string,
  fragmentShader: string,
): ShaderMaterial {
  return new ShaderMaterial({
    uniforms,
    vertexShader,
    fragmentShader,
    blending: CustomBlending,
    blendSrc: OneFactor,
    blendDst: OneMinusSrcColorFactor,
    transparent: true,
    depthTest: false,
    depthWrite: false,
  });
}

/** Point size grows sublinearly with zoom, so that zooming in separates neighboring cells. */
export const POINT_SIZE_CHUNK = /* glsl */ `
  uniform float pixelsPerUnit, pixelRatio, anatomy;
  float getPointSize(float size) {
    const float referenceScale = 170.0;
    return size * referenceScale * pixelRatio * pow(pixelsPerUnit / gl_Position.w / referenceScale, 0.65);
  }`;

export const FLAT_FRAGMENT = /* glsl */ `
  varying vec3 emission;
  void main() { gl_FragColor = vec4(emission, 1.0); }`;

/** A radial glow with a bright core. */
export const GLOW_FRAGMENT = /* glsl */ `
  varying vec3 emission;
  void main() {
    float radius = 2.0 * length(gl_PointCoord - 0.5);
    float halo = pow(max(1.0 - radius, 0.0), 2.0);
    float core = smoothstep(0.4, 0.1, radius);
    gl_FragColor = vec4(min(emission * (0.7 * halo + 0.6 * core) + 0.08 * core * length(emission), 1.0), 1.0);
  }`;

/** The layer of the resting anatomy, which is rendered again only when the view changes. */
export const STATIC_LAYER = 1;
