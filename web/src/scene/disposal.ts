import type { Material, Mesh, Object3D } from "three";

/** Free the geometry and the material of each child. */
export function disposeChildren(parent: Object3D): void {
  for (const { geometry, material } of parent.children as Mesh[]) {
    geometry.dispose();
    (material as Material).dispose();
  }
}
