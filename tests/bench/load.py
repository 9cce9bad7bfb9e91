"""Reviews sent straight to a webhook on loopback, by a client light enough not to take the server's core."""

import asyncio
import contextlib
import json
import re
import ssl
import time

from tests.bench import fleet
from tests.support.serving import review_of

CONNECTIONS = 32
HEAD = (
    b"POST /validate HTTP/1.1\r\nHost: bench\r\nContent-Type: application/json\r\nContent-Length: %d\r\n\r\n"
)


def new_label(obj):
    obj["metadata"]["labels"]["example.com/release"] = "next"


def new_image(obj):
    for clique in obj["spec"]["template"]["cliques"]:
        clique["spec"]["podSpec"]["containers"][0]["image"] += ".1"


def reviews(change=None):
    """Creates, or updates that make this change."""
    for number in range(200):
        review = review_of(fleet.clique_set(number))
        if change:
            review["request"] |= {"operation": "UPDATE", "oldObject": fleet.clique_set(number)}
            change(review["request"]["object"])
        yield json.dumps(review).encode()


@contextlib.asynccontextmanager
async def connected(url, change=None):
    """A function that sends one review, on the first connection that is free."""
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
    port = int(url.rpartition(":")[2])
    free, bodies = asyncio.Queue(), list(reviews(change))
    for _ in range(CONNECTIONS):
        free.put_nowait(await asyncio.open_connection("127.0.0.1", port, ssl=tls))

    async def review(number):
        reader, writer = await free.get()
        body = bodies[number % len(bodies)]
        writer.write(HEAD % len(body) + body)
        size = re.search(rb"Content-Length: (\d+)", await reader.readuntil(b"\r\n\r\n"))[1]
        assert json.loads(await reader.readexactly(int(size)))["response"]["allowed"]
        free.put_nowait((reader, writer))

    yield review
    while not free.empty():
        free.get_nowait()[1].transport.abort()


async def most_per_second(url, change=None, count=1500):
    async with connected(url, change) as review:
        started = time.perf_counter()
        await asyncio.gather(*map(review, range(count)))
        return count / (time.perf_counter() - started)


async def p99_at(url, rate, duration=10):
    latencies = await latencies_at(url, rate, duration)
    return latencies[int(len(latencies) * 0.99)]


async def latencies_at(url, rate, duration=10):
    """Sorted. Each counts from when it was due, so a slow server cannot hide by slowing the sender."""
    async with connected(url) as review:
        latencies = []

        async def timed(number, due):
            await review(number)
            latencies.append(time.perf_counter() - due)

        started = time.perf_counter()
        async with asyncio.TaskGroup() as tasks:
            for number in range(rate * duration):
                due = started + number / rate
                await asyncio.sleep(max(0, due - time.perf_counter()))
                tasks.create_task(timed(number, due))
        return sorted(latencies)
