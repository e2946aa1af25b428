"""Starts an unpacked bundle as its manifest says, and asks it for the types of a folder's tables.

Usage: bundle.py BUNDLE UNPACKED FOLDER
"""

import json
import subprocess
import sys
import zipfile
from pathlib import Path
from typing import Any

bundle, unpacked, folder = (Path(it).resolve() for it in sys.argv[1:])
server = json.loads((unpacked / "manifest.json").read_text())["server"]
# Python's unzip drops the mode that the bundle has.
mode = zipfile.ZipFile(bundle).getinfo(server["entry_point"]).external_attr >> 16
(unpacked / server["entry_point"]).chmod(mode)
words = [server["mcp_config"]["command"], *server["mcp_config"]["args"]]
words = [it.replace("${__dirname}", str(unpacked)) for it in words]
words = [it.replace("${user_config.folder}", str(folder)) for it in words]

with subprocess.Popen(words, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as child:

    def send(**message: Any) -> str:
        assert child.stdin and child.stdout
        print(json.dumps({"jsonrpc": "2.0", **message}), file=child.stdin, flush=True)
        return child.stdout.readline() if "id" in message else ""

    client = {"name": "test", "version": "1"}
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}
    send(id=1, method="initialize", params=hello)
    send(method="notifications/initialized")
    types = send(id=2, method="tools/call", params={"name": "types", "arguments": {}})
    assert "region: string" in types and "North" not in types, types
