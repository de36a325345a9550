# Hands Errand a task and prints the answer. Needs: pip install "a2a-sdk>=1.1"
# Usage: python client.py http://127.0.0.1:8080 "open example.com and report the title"
import asyncio
import os
import sys

import httpx
from a2a.client import ClientConfig, create_client
from a2a.helpers import get_message_text, new_text_message
from a2a.types import Role, SendMessageRequest, TaskState


async def main(url: str, text: str) -> int:
    token = os.environ.get("ERRAND_A2A_TOKEN")
    headers = {"Authorization": f"Bearer {token}"} if token else {}
    # A waiting send is silent for up to 600 s, and httpx gives up after 5 s unless told otherwise.
    async with httpx.AsyncClient(headers=headers, timeout=httpx.Timeout(10, read=610)) as http:
        client = await create_client(url, ClientConfig(httpx_client=http, streaming=False))
        request = SendMessageRequest(message=new_text_message(text, role=Role.ROLE_USER))
        [reply] = [response async for response in client.send_message(request)]
    status = reply.task.status
    print(get_message_text(status.message))
    return 0 if status.state == TaskState.TASK_STATE_COMPLETED else 1


sys.exit(asyncio.run(main(*sys.argv[1:])))
