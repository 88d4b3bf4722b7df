"""A Gomocup engine that plays the first empty point, with the behaviour that its first argument names."""

import os
import subprocess
import sys
import time
from pathlib import Path

behaviour, log_path = sys.argv[1], Path(sys.argv[2])
size, occupied = 0, set()
if behaviour == "reads_sibling_file":
    Path(Path(__file__).name).read_bytes()
if behaviour == "fails_to_start":
    sys.exit("weights.bin not found\nexiting")


def send_line(line):
    print(line, end="\r" if behaviour == "carriage_returns" else "\n", flush=True)


def send_move():
    point = next(f"{x},{y}" for y in range(size) for x in range(size) if f"{x},{y}" not in occupied)
    if behaviour == "hangs":
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(60)"])
        log_path.with_suffix(".pids").write_text(f"{os.getpid()} {child.pid}")
        time.sleep(60)
    while behaviour == "floods":
        send_line("MESSAGE " + "x" * 9999)
    for _ in range(10 * (behaviour == "reports_lateness")):
        send_line("MESSAGE flygo needs more time, so this move is late.")
        time.sleep(0.2)
    if behaviour == "crashes":
        sys.exit("assertion failed")
    if behaviour == "verbose":
        sys.stdout.buffer.write(b"Welcome \xff\nDEBUG 1,1\nMESSAGE thinking\n\n")
        print("2,2", file=sys.stderr)
    faulty_replies = {
        "occupied_point": min(occupied, default=""),
        "off_board": f"{size},0",
        "error_reply": "ERROR no memory",
    }
    send_line(f"SUGGEST {point}" if behaviour == "suggests" else faulty_replies.get(behaviour, point))
    occupied.add(point)


for line in sys.stdin:
    with log_path.open("a") as file:
        file.write(line)
    keyword, _, argument = line.strip().partition(" ")
    if keyword == "START":
        size = int(argument)
        send_line("ERROR too small" if behaviour == "rejects_size" else "OK")
    elif keyword == "RESTART" and behaviour == "no_restart":
        send_line("UNKNOWN")
    elif keyword == "RESTART":
        occupied.clear()
        send_line("OK")
    elif keyword == "PLAY":
        send_line(argument)
    elif keyword == "END":
        break
    elif keyword in ("BEGIN", "TURN", "DONE"):
        occupied.update(argument.split())
        send_move()
    elif keyword[0].isdigit():
        occupied.add(keyword[:-2])
