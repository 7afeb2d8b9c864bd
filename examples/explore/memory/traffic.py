"""Two clients that each read a burst of addresses, and the longest that any read then waits."""

BURST = 8


def traffic(params, seed):
    """Rows of time, port and value. A read's tag is the time at which it was asked for."""
    for client, start in enumerate((0, params["lag"])):
        for beat in range(BURST):
            time = 2 * (start + beat) + client
            address = (client * params["offset"] + beat * params["stride"]) % 4096
            yield time, "inRead", {"address": address, "tag": time}


def worst_delay(messages, params):
    return max(done.time - done.value for done in messages if done.port == "outDone")
