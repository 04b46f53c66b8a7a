"""A rolling restart behind a real TCP balancer fails no call. Run by `tests/run balancer`."""

import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest

from clients.driver import Driver, message
from support import LANGUAGES, Server, free_port, scripted_agent
from support.raw import RawClient

CONFIG = """
defaults
  mode tcp
  timeout connect 5s
  timeout client 60s
  timeout server 60s
  option redispatch 1
listen agents
  bind 127.0.0.1:{port}
  balance roundrobin
  {check}
  server one 127.0.0.1:{one} check inter 1s fall 2 rise 1
  server two 127.0.0.1:{two} check inter 1s fall 2 rise 1
"""
# A balancer that only tries the port goes on choosing a replica that drains.
CHECKS = {"health": "option httpchk GET /health", "port": ""}


def keep_calling(driver, url, stop):
    """Sends with the default retry policy, and gives each outcome."""
    driver.connect(url, retry={})
    outcomes = []
    while not stop.wait(0.02):
        outcomes += [driver.send(message(text)) for text in ("hello", "chunks 3 50")]
    return outcomes


@pytest.mark.timeout(300)
@pytest.mark.parametrize("check", CHECKS)
def test_a_rolling_restart_fails_no_call(language, check, postgres, tmp_path):
    port, stop = free_port(), threading.Event()
    url = f"http://127.0.0.1:{port}"
    settings = {"DATABASE_URL": postgres.new_database(), "PUBLIC_URL": url}
    with ExitStack() as stack:
        one, two = (stack.enter_context(scripted_agent(language, **settings)) for _ in range(2))
        config = CONFIG.format(port=port, check=CHECKS[check], one=one.port, two=two.port)
        (tmp_path / "haproxy.cfg").write_text(config)
        stack.enter_context(Server(["haproxy", "-f", tmp_path / "haproxy.cfg"], port=port))
        threads = stack.enter_context(ThreadPoolExecutor(6))
        drivers = [stack.enter_context(closing(Driver(name))) for name in LANGUAGES * 2]
        for driver in drivers:
            driver.connect(url)
        callers = [threads.submit(keep_calling, driver, url, stop) for driver in drivers]
        stack.callback(stop.set)

        # One replica drains for longer than a client's retries last, and the other at once.
        RawClient(one.url).start("sleep 22000")
        for replica in (one, two):
            time.sleep(3)
            replica.terminate()
            assert replica.wait() == 0
            replica.start()
        stop.set()
        outcomes = [outcome for caller in callers for outcome in caller.result()]

    print(f"{len(outcomes)} calls")
    assert [outcome.error for outcome in outcomes if outcome.error] == []
    assert {outcome.state for outcome in outcomes} == {"COMPLETED"}
