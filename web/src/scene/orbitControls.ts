import type { PerspectiveCamera } from "three";
import { OrbitControls } from "three/addons/controls/OrbitControls.js";

/** Create drag-to-rotate and zoom controls. A vertical swipe still scrolls the page on a touch screen. */
export function createOrbitControls(
  camera: PerspectiveCamera,
  canvas: HTMLElement,
  minDistance: number,
  maxDistance: number,
) {
  const controls = new OrbitControls(camera, canvas);
  controls.minDistance = minDistance;
  controls.maxDistance = maxDistance;
  controls.rotateSpeed = 0.7;
  canvas.style.touchAction = "pan-y";
  return controls;
}
