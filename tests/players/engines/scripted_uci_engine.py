"""A UCI engine that logs its input to the file in argument 1, and answers `go` as argument 2 says."""

import sys
from pathlib import Path

log_path, reply = Path(sys.argv[1]), sys.argv[2]
for line in sys.stdin:
    with log_path.open("a") as log:
        log.write(line)
    command = line.split()[0]
    if command == "uci":
        print("option name UCI_Elo type spin default 1350 min 1350 max 2850")
        print("option name UCI_LimitStrength type check default false")
        print("option name Skill Level type spin default 20 min 0 max 20\nuciok", flush=True)
    elif command == "isready":
        print("readyok", flush=True)
    elif command == "quit" or (command == "go" and reply == "crash"):
        sys.exit(3)
    elif command == "go" and reply != "hang":
        print(f"bestmove {reply}", flush=True)
