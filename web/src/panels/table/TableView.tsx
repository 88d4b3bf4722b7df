import { useEffect, useState } from "preact/hooks";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";
import { chessScenery } from "../../games/chess/scenery";
import { gomokuScenery } from "../../games/gomoku/scenery";
import { defineMessages } from "../../i18n/language";
import type { Side } from "../../protocol";
import type { CameraMode } from "../../scene/table/CameraRig";
import { TableScene } from "../../scene/table/TableScene";
import { activeSide } from "../../state/activity";
import { getPlayerLabel, hasFly, isHuman, SIDES } from "../../state/players";
import { session, transport } from "../../state/session";
import { useQuery } from "../../state/useQuery";
import { ErrorText } from "../../widgets/ErrorText";
import { SegmentedControl } from "../../widgets/SegmentedControl";
import { useScene } from "../../widgets/useScene";
import { BoardRegion } from "./BoardRegion";

const GAME_SCENERY = { gomoku: gomokuScenery, chess: chessScenery };
const CAMERA_MODES: CameraMode[] = ["orbit", "overhead", "follow"];

const messages = defineMessages({
  camera: ["Camera", "镜头"],
  orbit: ["Orbit", "环绕"],
  overhead: ["Overhead", "俯视"],
  follow: ["Follow", "跟随"],
  dislikes: ["The fly dislikes", "果蝇不看好"],
  likes: ["likes", "看好"],
  chessGrasp: ["Pieces hang from a simplified grip", "棋子的抓取经过简化"],
});

async function loadTableAssets() {
  const scenery = GAME_SCENERY[session.game];
  const [{ arena }, mesh] = await Promise.all([
    transport.query("getBody"),
    transport.query("getBodyMesh"),
    document.fonts.load("600 1em 'IBM Plex Sans'"),
  ]);
  return { arena, scenery, model: (await new GLTFLoader().parseAsync(mesh, "")).scene };
}

export function TableView() {
  const { data, error } = useQuery(loadTableAssets, [session.game, session.position.size]);
  const [mode, setMode] = useState<CameraMode>("orbit");
  const [followedSide, setFollowedSide] = useState<Side | null>(null);
  const { host, scene } = useScene(
    (element) => data && new TableScene(element, data.arena, data.model, data.scenery),
    [data],
  );
  const selectCamera = (nextMode: CameraMode, side: Side | null = null) => {
    setMode(nextMode);
    setFollowedSide(side);
    scene?.cameras.setMode(nextMode);
  };
  const hasPerson = SIDES.some(isHuman);
  useEffect(() => {
    // On a phone, only the overhead view makes the points large enough to tap.
    selectCamera(hasPerson && matchMedia("(width < 800px)").matches ? "overhead" : mode);
  }, [hasPerson, scene]);
  const trackedSide = [followedSide ?? activeSide.value ?? 0, ...SIDES].find(hasFly) ?? 0;
  if (scene) scene.trackedSide = trackedSide;
  return (
    <div class={`view table-view ${mode}`} data-has-person={hasPerson}>
      <BoardRegion hostRef={host}>
        {SIDES.map((side) => (
          <div key={side} class={`pin fly-tag side-${side}`}>
            <button type="button" disabled={hasPerson} onClick={() => selectCamera("follow", side)}>
              {getPlayerLabel(side)}
            </button>
          </div>
        ))}
        {scene && hasFly(trackedSide) && (
          <div class={`inset side-${trackedSide}`}>
            {mode !== "follow" && <span>{getPlayerLabel(trackedSide)}</span>}
          </div>
        )}
      </BoardRegion>
      <ErrorText error={error} />
      <SegmentedControl
        label={messages.camera}
        value={mode}
        onSelect={selectCamera}
        onReselect={selectCamera}
        options={CAMERA_MODES.map((value) => ({ value, label: messages[value] }))}
      />
      {session.game === "chess" && <p class="scene-note">{messages.chessGrasp}</p>}
      <p class="heat-key">
        {messages.dislikes} <i /> {messages.likes}
      </p>
    </div>
  );
}
