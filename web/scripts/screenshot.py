"""Captures the manual's images from a real table: python web/scripts/screenshot.py [options of flygo serve]

Needs `chromium` on the path. The flies play into a game, which is paused as one evaluates moves or carries a piece.
"""

import asyncio
import shutil
import sys
import tempfile
from pathlib import Path

from playwright.async_api import Page, async_playwright

from flygo.benchmarks.client import Client, connect_client, launch_server

IMAGE_DIRECTORY = Path(__file__).parents[2] / "docs" / "images"
OPENING_MOVE_COUNT = 10
TIMEOUT_MS = 300_000
SETTLING_FRAME_COUNT = 3

RENDER_ON_DEMAND = """
const callbacks = [];
window.requestAnimationFrame = (callback) => callbacks.push(callback);
window.renderFrame = async () => {
  const getFrameTime = () => performance.getEntriesByName("frame")[0]?.startTime;
  const previousTime = getFrameTime();
  dispatchEvent(new Event("pointermove"));
  while (getFrameTime() === previousTime) {
    await new Promise((resolve) => setTimeout(resolve, 500));
    for (const callback of callbacks.splice(0)) callback(performance.now());
  }
};
"""
"""Without a GPU a frame takes seconds, so only those of the images are rendered."""

HIDE_RENDERER_NAME = """
const getExtension = WebGL2RenderingContext.prototype.getExtension;
WebGL2RenderingContext.prototype.getExtension = function (name) {
  return name === "WEBGL_debug_renderer_info" ? null : getExtension.call(this, name);
};
"""
"""Makes a software renderer draw what a GPU would, with antialiasing and full shadows."""


async def play_opening(client: Client) -> None:
    await client.wait_until_ready()
    await client.send_command("autonomy", level=1)
    await client.send_command("speed", speed=None)
    await client.send_command("pause", paused=False)
    await client.wait_until(lambda: len(client.state["moves"]) >= OPENING_MOVE_COUNT and not client.state["result"])
    await client.send_command("pause", paused=True)
    await client.send_command("autonomy", level=3)
    await client.send_command("speed", speed=0.5)


async def capture_image(page: Page, client: Client, name: str, phase: str, delay_s: float) -> None:
    """Pause `delay_s` simulated seconds after the fly to move enters the brain or flight phase `phase`."""

    def is_in_phase() -> bool:
        fly_frame = client.frames[-1]["sides"][client.state["turn"] or 0]
        return phase in (fly_frame["phase"], fly_frame["errand"])

    await client.send_command("pause", paused=False)
    await client.wait_until(lambda: not is_in_phase())
    await client.wait_until(is_in_phase)
    end_time_s = client.frames[-1]["time_s"] + delay_s
    await client.wait_until(lambda: client.frames[-1]["time_s"] >= end_time_s)
    await client.send_command("pause", paused=True)
    await page.locator("canvas[data-engine]").nth(2).wait_for()
    for _ in range(SETTLING_FRAME_COUNT):
        await page.evaluate("renderFrame()")
    await page.screenshot(path=IMAGE_DIRECTORY / name, quality=88, full_page=True)
    print(IMAGE_DIRECTORY / name)


async def capture_images(directory: Path) -> None:
    with launch_server(directory, *sys.argv[1:]) as server:
        async with connect_client(server.url) as client, async_playwright() as playwright:
            await play_opening(client)
            browser = await playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
            )
            page = await browser.new_page(viewport={"width": 1440, "height": 960}, locale="en")
            page.set_default_timeout(TIMEOUT_MS)
            await page.add_init_script(HIDE_RENDERER_NAME + RENDER_ON_DEMAND)
            await page.goto(str(server.url))
            await page.get_by_role("button", name="Got it").click()
            await page.locator("canvas[data-engine]").nth(2).wait_for()
            await capture_image(page, client, "table.jpg", "glancing", 0.5)

            await page.get_by_role("button", name="Follow").click()
            await page.get_by_role("tab", name="Brain activity").click()
            await capture_image(page, client, "flight.jpg", "carry", 0.7)

            await client.send_command("game", game="chess")
            await client.wait_until(lambda: client.state["game"] == "chess")
            await play_opening(client)
            await page.get_by_role("tab", name="Why this move?").click()
            await capture_image(page, client, "chess.jpg", "carry", 0.4)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        asyncio.run(capture_images(Path(temporary_directory)))
