"""Measures the cost of the page: python web/scripts/budgets.py [options of flygo serve]

Needs `chromium` on the path. Draw calls are counted but not executed, so that a machine without a graphics card
reaches the frame rate of one that has. Script time is the CPU time of all the page's script, messages included.
"""

import asyncio
import json
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.async_api import CDPSession, Page, async_playwright

from flygo.benchmarks.client import Client, connect_client, launch_server

DURATION_S = 20
CLICK_COUNT = 21

COUNT_FRAMES = """
for (const name of ["drawArrays", "drawElements", "drawArraysInstanced", "drawElementsInstanced", "clear"]) {
  WebGL2RenderingContext.prototype[name] = () => {};
}
WebGL2RenderingContext.prototype.fenceSync = () => null;
window.drawCalls = [];
new PerformanceObserver((frames) => drawCalls.push(...frames.getEntries().map((frame) => frame.detail.drawCalls)))
  .observe({ type: "measure" });
"""

MEASURE_CLICK_LATENCY = """(button) => new Promise((resolve) => {
  const start = performance.now();
  new MutationObserver(() => resolve(performance.now() - start)).observe(button, { attributes: true });
  button.click();
})"""


async def get_script_seconds(devtools: CDPSession) -> float:
    metrics = (await devtools.send("Performance.getMetrics"))["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "ScriptDuration")


async def measure_rendering(page: Page, client: Client) -> dict[str, float]:
    devtools = await page.context.new_cdp_session(page)
    await devtools.send("Performance.enable", {"timeDomain": "threadTicks"})
    await page.evaluate("drawCalls.length = 0")
    started_s, script_s, received_bytes = time.monotonic(), await get_script_seconds(devtools), client.received_bytes
    await asyncio.sleep(DURATION_S)
    script_s, calls = await get_script_seconds(devtools) - script_s, await page.evaluate("drawCalls")
    elapsed_s = time.monotonic() - started_s
    return {
        "frames_per_s": round(len(calls) / elapsed_s, 1),
        "script_ms_per_frame": round(1000 * script_s / len(calls), 2),
        "max_draw_calls": max(map(sum, calls)),
        "stream_kb_per_s": round((client.received_bytes - received_bytes) / elapsed_s / 1000),
    }


async def measure_control_latency(page: Page, client: Client) -> dict[str, float]:
    await client.send_command("train", fly=client.state["flies"][0]["name"], games=100_000)
    await client.wait_until(lambda: client.state["jobs"][-1]["total"] > 0)
    levels, latencies_ms = page.get_by_role("group", name="Autonomy"), []
    for _ in range(CLICK_COUNT):
        latencies_ms.append(await levels.get_by_role("button", pressed=False).last.evaluate(MEASURE_CLICK_LATENCY))
        await asyncio.sleep(0.3)
    return {"control_median_ms": round(statistics.median(latencies_ms)), "control_max_ms": round(max(latencies_ms))}


async def measure_budgets(directory: Path) -> dict[str, object]:
    with launch_server(directory, *sys.argv[1:]) as server:
        async with connect_client(server.url) as client, async_playwright() as playwright:
            await client.wait_until_ready()
            browser = await playwright.chromium.launch(
                executable_path=shutil.which("chromium"), args=["--enable-unsafe-swiftshader"]
            )
            page = await browser.new_page(viewport={"width": 1440, "height": 900}, locale="en")
            await page.add_init_script(COUNT_FRAMES)
            await page.goto(str(server.url), wait_until="networkidle")
            await page.locator(".why header").get_by_text("chose").wait_for(timeout=0)
            transfer_sizes = await page.evaluate("performance.getEntries().map((entry) => entry.transferSize ?? 0)")
            return {
                "connectome": client.state["connectome"],
                "body": client.state["body"],
                "first_load_mb": round(sum(transfer_sizes) / 1e6, 2),
                **await measure_rendering(page, client),
                **await measure_control_latency(page, client),
            }


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary_directory:
        print(json.dumps(asyncio.run(measure_budgets(Path(temporary_directory))), indent=2))
