import { Box2, Color, Euler, NeutralToneMapping, type Object3D, PMREMGenerator, Scene, Vector2, Vector3 } from "three";
import { RoomEnvironment } from "three/addons/environments/RoomEnvironment.js";
import type { GameScenery, PiecesView } from "../../games/GameScenery";
import type { Marker } from "../../games/markers";
import { SIDE_COLORS } from "../../palette";
import type { Arena, Frame, Side } from "../../protocol";
import { tableMarkers } from "../../state/activity";
import { isBoardFlipped, SIDES } from "../../state/players";
import { frame, session } from "../../state/session";
import { copyAligned } from "../../transport/binary";
import { isSoftwareRenderer, requestRender } from "../renderLoop";
import { Viewport } from "../Viewport";
import { BoardPointer } from "./BoardPointer";
import { UP } from "./boardSpace";
import { CameraRig } from "./CameraRig";
import { FlyView } from "./FlyView";
import { MarkersView } from "./MarkersView";
import { PiecesAnimator } from "./PiecesAnimator";
import { StaticScenery } from "./StaticScenery";
import { Trail } from "./Trail";
import { BACKGROUND_COLOR } from "./textures";

const LABEL_HEIGHT_CM = 0.2;
const LABEL_MARGIN_PX = 24;
const INSET_BORDER_PX = 2;
/** Only the main camera renders this layer, because trails would fill the close-up. */
const TRAIL_LAYER = 1;

/** The board, the pieces and both flies, with an inset for a second view. */
export class TableScene {
  readonly cameras: CameraRig;
  /** The side whose fly the cameras track. */
  trackedSide: Side = 0;
  private readonly viewport: Viewport;
  private readonly scene = new Scene();
  private readonly pieces: PiecesView;
  private readonly animator: PiecesAnimator;
  private readonly pointer: BoardPointer;
  private readonly markers: MarkersView;
  private readonly flies: FlyView[];
  private readonly trails = SIDE_COLORS.map((color) => new Trail(color));
  private readonly disposers: (() => void)[];
  private drawnMarkers?: Marker[];

  constructor(
    private readonly host: HTMLElement,
    arena: Arena,
    flyModel: Object3D,
    gameScenery: GameScenery,
  ) {
    this.viewport = new Viewport(host, (seconds) => this.renderFrame(seconds), !isSoftwareRenderer);
    const { renderer, canvas } = this.viewport;
    renderer.toneMapping = NeutralToneMapping;
    renderer.shadowMap.enabled = true;
    renderer.shadowMap.autoUpdate = false;
    const environment = {
      envMap: new PMREMGenerator(renderer).fromScene(new RoomEnvironment(), 0.02, 0.1, 100, { size: 64 }).texture,
      envMapRotation: new Euler(Math.PI / 2, 0, 0),
      envMapIntensity: 0.32,
    };
    this.cameras = new CameraRig(canvas, arena);
    this.cameras.main.layers.enable(TRAIL_LAYER);
    for (const trail of this.trails) trail.layers.set(TRAIL_LAYER);
    this.pieces = gameScenery.createPiecesView(arena, environment);
    this.markers = new MarkersView(arena);
    this.flies = SIDES.map(() => new FlyView(flyModel, environment));
    this.animator = new PiecesAnimator(arena, this.flies);
    this.pointer = new BoardPointer(this.viewport, this.cameras, this.pieces, arena);
    this.scene.background = new Color(BACKGROUND_COLOR);
    this.scene.add(new StaticScenery(arena, environment, gameScenery), this.pieces, this.markers);
    this.scene.add(...this.flies, ...this.trails);
    this.disposers = [
      frame.subscribe((latest) => latest && this.addPoses(latest)),
      tableMarkers.subscribe(requestRender),
    ];
  }

  dispose(): void {
    for (const dispose of this.disposers) dispose();
    this.cameras.dispose();
    this.viewport.dispose();
  }

  private addPoses({ time_s, sides }: Frame): void {
    requestRender();
    for (const side of SIDES) {
      const flyFrame = sides[side];
      if (!flyFrame) {
        this.flies[side].poses.clearSnapshots();
        continue;
      }
      const pose = new Float32Array(copyAligned(flyFrame.pose));
      const { transports, transport_index: transportIndex } = flyFrame;
      this.flies[side].poses.addSnapshot({ timeS: time_s, pose, transports, transportIndex });
      this.trails[side].addKnot(new Vector3().fromArray(pose), time_s);
    }
  }

  private renderFrame(seconds: number): void {
    const { renderer, size } = this.viewport;
    const { main } = this.cameras;
    for (const fly of this.flies) fly.update(seconds, session.paused ? 0 : (session.speed ?? 1));
    const piecesFrame = this.animator.computeFrame(seconds);
    this.pieces.update({ ...piecesFrame, displaced: this.pointer.draggedPiece ?? piecesFrame.displaced });
    if (tableMarkers.value !== this.drawnMarkers) this.markers.setMarkers(tableMarkers.value);
    this.drawnMarkers = tableMarkers.value;

    const trackedFly = this.flies[this.trackedSide];
    this.cameras.setFlipped(isBoardFlipped());
    this.cameras.update(seconds, size.x / size.y, trackedFly.visible ? trackedFly : null);
    const insetArea = this.getInsetArea();
    const excludedArea = insetArea.clone().expandByScalar(LABEL_MARGIN_PX);
    const labels = this.host.querySelectorAll<HTMLElement>(".fly-tag");
    for (const side of SIDES) {
      const { visible, poses, thoraxPosition } = this.flies[side];
      this.trails[side].update(visible ? poses.timeS : -Infinity, main.position);
      this.trails[side].material.opacity = visible ? poses.wingAmplitude : 0;
      const anchor = visible ? thoraxPosition.clone().addScaledVector(UP, LABEL_HEIGHT_CM) : null;
      this.viewport.positionLabel(labels[side], anchor, main, excludedArea);
    }
    renderer.shadowMap.needsUpdate = true;
    renderer.render(this.scene, main);
    if (!insetArea.isEmpty()) this.renderInset(insetArea);
  }

  /** The style sheet determines the inset's position, and whether there is one. */
  private getInsetArea(): Box2 {
    const inset = this.host.querySelector<HTMLElement>(".inset");
    if (!inset) return new Box2();
    const corner = new Vector2(inset.offsetLeft, inset.offsetTop);
    const oppositeCorner = new Vector2(inset.offsetWidth, inset.offsetHeight).add(corner);
    return new Box2(corner, oppositeCorner).expandByScalar(-INSET_BORDER_PX);
  }

  private renderInset({ min, max }: Box2): void {
    const { renderer, size } = this.viewport;
    const area = [min.x, size.y - max.y, max.x - min.x, max.y - min.y] as const;
    this.cameras.inset.aspect = area[2] / area[3];
    this.cameras.inset.updateProjectionMatrix();
    renderer.setViewport(...area);
    renderer.setScissor(...area);
    renderer.setScissorTest(true);
    renderer.render(this.scene, this.cameras.inset);
    renderer.setScissorTest(false);
    renderer.setViewport(0, 0, size.x, size.y);
  }
}
