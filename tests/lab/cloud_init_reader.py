"""Reads user data with cloud-init's own library, and prints what cloud-init would make of it.

It only parses, merges and validates. No stage, module or data source runs, so nothing is dialled.
Run it with Debian's Python.
"""

import json
import sys
from types import SimpleNamespace

from cloudinit import handlers, user_data
from cloudinit.config import schema
from cloudinit.handlers.cloud_config import CloudConfigPartHandler

paths = SimpleNamespace(get_ipath=lambda name: None)
handler = CloudConfigPartHandler(paths)
scripts = {}


def take(_, filename, payload, headers):
    if headers["Content-Type"] == "text/cloud-config":
        handler.handle_part(None, "text/cloud-config", filename, payload, None, headers)
    elif headers["Content-Type"] == "text/x-shellscript":
        scripts[filename] = payload


handlers.walk(user_data.UserDataProcessor(None).process(sys.stdin.read()), take, None)
schema.validate_cloudconfig_schema(handler.cloud_buf, schema.get_schema(), strict=True)
json.dump({"config": handler.cloud_buf, "scripts": scripts}, sys.stdout)
