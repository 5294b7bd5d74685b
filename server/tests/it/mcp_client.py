"""Calls `review` with the official Python client, and prints what came back.

The arguments are the client's root, and then the server's command.
"""

import asyncio
import json
import os
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters, types


async def main(root, command, *arguments):
    progress = []

    async def list_roots(_context):
        return types.ListRootsResult(roots=[types.Root(uri=Path(root).as_uri())])

    async def note_progress(done, _total, _message):
        progress.append(done)

    server = StdioServerParameters(command=command, args=arguments, env=os.environ)
    async with Client(server, list_roots_callback=list_roots, mode="legacy") as client:
        result = await client.call_tool(
            "review", {"base": ""}, progress_callback=note_progress
        )
    print(json.dumps({"review": result.structured_content, "progress": progress}))


asyncio.run(main(*sys.argv[1:]))
