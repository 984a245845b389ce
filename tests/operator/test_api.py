"""The operator's API client and its tasks, against a server that answers as it is told."""

import asyncio
import json
import sys
import time
from email.utils import formatdate

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer as Server
from lightkube import KubeConfig

from outroute.background import end_tasks
from outroute.operator.api import Api, ApiError


def with_server(answer, use, user=None):
    async def run():
        application = web.Application()
        application.add_routes([web.route("*", "/{path}", answer)])
        async with Server(application, host="127.0.0.1") as server:
            config = {
                "clusters": [{"name": "a", "cluster": {"server": str(server.make_url(""))}}],
                "users": [{"name": "a", "user": user or {"token": "plain"}}],
                "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}],
            }
            api = Api(KubeConfig.from_dict(config).get("a"))
            try:
                await use(api)
            finally:
                await api.close()

    asyncio.run(run())


@pytest.mark.parametrize(("form", "calls"), [("seconds", 1), ("date", 1), ("nonsense", 3)])
def test_no_call_is_sent_before_the_time_that_the_server_named(form, calls):
    header = {"seconds": "100", "date": formatdate(time.time() + 100, usegmt=True)}.get(form, form)
    paths = []

    async def answer(request):
        paths.append(request.path)
        return web.json_response({}, status=429, headers={"Retry-After": header})

    async def use(api):
        for call in (api.get("/pods"), api.create("/pods", {}), anext(api.watch("/pods", {})), api.get("/nodes")):
            with pytest.raises(ApiError) as caught:
                await call
            assert (caught.value.status, caught.value.retry_after > 0) == (429, calls == 1)

    with_server(answer, use)
    assert paths == ["/pods"] * calls + ["/nodes"]


def test_a_credential_plugin_runs_again_when_its_token_is_refused(tmp_path):
    output = tmp_path / "output"
    valid = ["first"]

    async def answer(request):
        return web.json_response({}, status=200 if request.headers["Authorization"] == f"Bearer {valid[-1]}" else 401)

    async def use(api):
        for token in ("first", "second"):
            valid.append(token)
            output.write_text(json.dumps({"status": {"token": token}}))
            assert await api.get("/pods") == {}

    arguments = ["-c", f"print(open({str(output)!r}).read())"]
    plugin = {"apiVersion": "client.authentication.k8s.io/v1", "command": sys.executable, "args": arguments}
    with_server(answer, use, {"exec": plugin})


def test_a_task_that_loses_a_cancellation_still_ends():
    async def stubborn():
        try:
            await asyncio.Event().wait()
        except asyncio.CancelledError:
            await asyncio.Event().wait()

    async def run():
        task = asyncio.create_task(stubborn())
        await asyncio.sleep(0)
        await asyncio.wait_for(end_tasks([task]), 30)
        assert task.cancelled()

    asyncio.run(run())
