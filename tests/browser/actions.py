"""What a user does on the page, and the server's API for arranging and checking the session."""

import io
import re
import time

from PIL import Image
from playwright.sync_api import expect

TIMEOUT_MS = 120_000
POLL_INTERVAL_S = 0.1
MAX_AIM_STEP_COUNT = 40
MAX_DRAW_CALL_COUNT = 48


def wait_until(predicate):
    deadline = time.monotonic() + TIMEOUT_MS / 1000
    while not (result := predicate()):
        assert time.monotonic() < deadline, "predicate was still false at the timeout"
        time.sleep(POLL_INTERVAL_S)
    return result


class SessionApi:
    """The HTTP API, called with the cookies of a browser context or page."""

    def __init__(self, context, url):
        self._request, self._url = context.request, url

    def get_json(self, path):
        return self._request.get(f"{self._url}api/{path}").json()

    def get_state(self):
        return self.get_json("state")

    def send_command(self, command_type, **fields):
        response = self._request.post(f"{self._url}api/command", data={"type": command_type, **fields})
        assert response.ok, response.text()

    def wait_for_state(self, predicate):
        return wait_until(lambda: predicate(state := self.get_state()) and state)

    def wait_until_ready(self, game):
        return self.wait_for_state(
            lambda state: (
                (state["status"], state["game"]) == ("playing", game)
                and not any(seat["loading"] for seat in state["seats"])
            )
        )

    def start_game(self, first, second, game="gomoku"):
        """Start a paused game with default rules and quick settings, in which `first`, on side 0, moves first."""
        state = self.wait_for_state(lambda state: state["status"] == "playing")
        self.send_command("pause", paused=True)
        if state["game"] != game or state["position"]["size"] == 3:
            self.send_command("game", game=game, rules={"size": 15} if game == "gomoku" else None)
        self.wait_until_ready(game)
        self.send_command("speed", speed=None)
        self.send_command("autonomy", level=1)
        self.send_command("senses", senses="direct")
        self.send_command("safety", on=False)
        for side, player in enumerate((first, second)):
            self.send_command("seat", side=side, player=player)
        self.send_command("new_game")
        if self.wait_until_ready(game)["turn"] != 0:
            self.send_command("new_game")
        self.wait_for_state(lambda state: state["turn"] == 0 and not state["moves"])

    def play_moves(self, moves):
        for move in moves.split():
            move_count = len(self.get_state()["moves"])
            self.send_command("play", point=move, wait=True)
            self.wait_for_state(lambda state, move_count=move_count: len(state["moves"]) > move_count)


def get_region(parent, name):
    return parent.get_by_role("region", name=name, exact=True)


def get_button(parent, name):
    return parent.get_by_role("button", name=name, exact=True)


def click_button(parent, name):
    get_button(parent, name).click()


def get_status_line(page):
    return page.locator(".narration")


def open_tab(page, name):
    page.get_by_role("tab", name=name).click()
    return page.get_by_role("tabpanel", name=name)


def dismiss_notifications(page):
    while get_button(page, "Dismiss").count():
        get_button(page, "Dismiss").first.click()


def play_one_move(page, next_player):
    click_button(page, "Play one move")
    status = "Your move" if next_player == "human" else f"{re.escape(next_player)} is (about to move|looking ahead)"
    expect(get_status_line(page)).to_contain_text(re.compile(f"^{status}.*Paused"))


def take_screenshot(element):
    return Image.open(io.BytesIO(element.screenshot())).convert("RGB")


def download_file(page, link):
    with page.expect_download() as download:
        link.click()
    return download.value.path()


def create_upload(name, content):
    return {"name": name, "mimeType": "application/octet-stream", "buffer": content}


def locate_point(page, point, board_size):
    """Return the pixel of `point` on the 3D board, found by moving the mouse until the page says that it aims there."""
    board = page.get_by_role("application")
    board.scroll_into_view_if_needed()
    box = board.bounding_box()
    step_px = 0.6 * min(box["width"], box["height"]) / board_size
    x, y = center = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
    for _ in range(MAX_AIM_STEP_COUNT):
        page.mouse.move(x, y)
        aim = page.get_by_label("Move to play").get_attribute("placeholder")
        if aim == point:
            return x, y
        if re.fullmatch(r"[a-z]\d+", aim or ""):
            x += step_px * (ord(point[0]) - ord(aim[0]))
            y -= step_px * (int(point[1:]) - int(aim[1:]))
        else:
            x, y = center
    raise AssertionError(f"point {point} was not found on the board; the last aim was {aim!r}")


def count_draw_calls(page):
    """Return the draw calls of a frame that shows the table and both brains."""
    viewport = page.viewport_size
    page.set_viewport_size(viewport | {"height": 1700})

    def get_draw_calls_of_all_scenes():
        page.mouse.move(1, 1)
        draw_calls = page.evaluate("performance.getEntriesByName('frame')[0].detail.drawCalls")
        return len(draw_calls) == 3 and all(draw_calls) and draw_calls

    draw_calls = wait_until(get_draw_calls_of_all_scenes)
    page.set_viewport_size(viewport)
    return sum(draw_calls)


def wait_for_frame(page):
    """Wait until the 3D table has been rendered anew, so that its camera is where it was last sent."""
    page.get_by_role("application").scroll_into_view_if_needed()
    expect(page.locator(".table-view canvas")).to_be_visible()
    page.get_by_role("application").hover()
    start_ms = page.evaluate("performance.now()")
    wait_until(lambda: page.evaluate("performance.getEntriesByName('frame')[0].startTime") > start_ms)
