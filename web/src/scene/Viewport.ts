import { type Box2, type PerspectiveCamera, Vector2, type Vector3, WebGLRenderer } from "three";
import { addRenderable, isLowQuality, type Renderable } from "./renderLoop";

export const CLICK_TOLERANCE_PX = 6;

/** A canvas that fills its host element and renders only while it is visible. */
export class Viewport implements Renderable {
  readonly renderer: WebGLRenderer;
  readonly context: WebGL2RenderingContext;
  /** In CSS pixels. */
  readonly size = new Vector2();
  private readonly resizeObserver = new ResizeObserver(([{ contentRect }]) => {
    this.size.set(Math.round(contentRect.width), Math.round(contentRect.height));
  });
  private readonly intersectionObserver = new IntersectionObserver((entries) => {
    this.isVisible = entries[entries.length - 1].isIntersecting;
  });
  private readonly bufferSize = new Vector2();
  private readonly removeRenderable = addRenderable(this);
  private isVisible = false;

  constructor(
    host: HTMLElement,
    private readonly renderScene: (elapsedSeconds: number) => void,
    antialias: boolean,
  ) {
    this.renderer = new WebGLRenderer({ antialias });
    this.renderer.info.autoReset = false;
    this.context = this.renderer.getContext() as WebGL2RenderingContext;
    host.prepend(this.canvas);
    this.resizeObserver.observe(host);
    this.intersectionObserver.observe(host);
  }

  get canvas(): HTMLCanvasElement {
    return this.renderer.domElement;
  }

  renderFrame(elapsedSeconds: number): number {
    const { renderer, size } = this;
    if (!this.isVisible || size.x * size.y === 0) return 0;
    const pixelRatio = isLowQuality.value ? 1 : Math.min(devicePixelRatio, 2);
    if (pixelRatio !== renderer.getPixelRatio() || !renderer.getSize(this.bufferSize).equals(size)) {
      renderer.setDrawingBufferSize(size.x, size.y, pixelRatio);
    }
    renderer.info.reset();
    this.renderScene(elapsedSeconds);
    return renderer.info.render.calls;
  }

  /** Return the pointer's normalized device coordinates. */
  getPointerCoordinates(event: MouseEvent): Vector2 {
    return new Vector2((2 * event.offsetX) / this.size.x - 1, 1 - (2 * event.offsetY) / this.size.y);
  }

  /** Call `listener` for clicks and taps, but not at the end of a drag. */
  onTap(listener: (pointer: Vector2) => void): void {
    const pressPosition = new Vector2();
    this.canvas.addEventListener("pointerdown", (event) => pressPosition.set(event.clientX, event.clientY));
    this.canvas.addEventListener("click", (event) => {
      if (pressPosition.distanceTo(new Vector2(event.clientX, event.clientY)) < CLICK_TOLERANCE_PX) {
        listener(this.getPointerCoordinates(event));
      }
    });
  }

  /** Move `label` to the projection of `anchor`. It is hidden outside the view and inside `excludedArea`. */
  positionLabel(label: HTMLElement, anchor: Vector3 | null, camera: PerspectiveCamera, excludedArea?: Box2): void {
    const { x, y, z } = anchor?.clone().project(camera) ?? { x: 0, y: 0, z: Infinity };
    const pixel = new Vector2(1 + x, 1 - y).multiply(this.size).divideScalar(2).round();
    const isInView = Math.max(Math.abs(x), Math.abs(y), z) < 1 && !excludedArea?.containsPoint(pixel);
    label.style.visibility = isInView ? "visible" : "hidden";
    label.style.translate = `${pixel.x}px ${pixel.y}px`;
  }

  dispose(): void {
    this.removeRenderable();
    this.resizeObserver.disconnect();
    this.intersectionObserver.disconnect();
    this.renderer.dispose();
    this.renderer.forceContextLoss();
    this.canvas.remove();
  }
}
