import msgspec


async def fetch_value(client, path):
    response = await client.http.get(path)
    assert response.status == 200, await response.text()
    decoder = msgspec.json if response.content_type == "application/json" else msgspec.msgpack
    return decoder.decode(await response.read())


async def send_ok(client, command_type, **fields):
    assert await client.send_command(command_type, **fields) is None, client.last_error


async def send_refused(client, command_type, **fields):
    """Return the error's reason, or its code if it has none."""
    assert await client.send_command(command_type, **fields) is not None
    return client.last_error["reason"] or client.last_error["code"]


async def step_move(client):
    """Let the fly to move make one move."""
    number, side = len(client.state["moves"]) + 1, client.state["turn"]
    await send_ok(client, "step")
    await client.wait_until(
        lambda: len(client.state["moves"]) == number and (client.state["decisions"][side] or {}).get("number") == number
    )


async def play_moves(client, moves, **fields):
    for move in moves.split():
        await send_ok(client, "play", point=move, **fields)


async def run_job(client, command_type, **fields):
    await send_ok(client, command_type, **fields)
    await client.wait_until(lambda: client.state["jobs"][-1]["status"] not in ("queued", "running"))
    return client.state["jobs"][-1]


def list_players(client):
    return [seat["player"] for seat in client.state["seats"]]


def list_fly_names(client):
    return [fly["name"] for fly in client.state["flies"]]
