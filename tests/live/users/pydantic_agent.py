"""Used as agents_sdk.py is. The variant is a provider."""

import asyncio
import json
import sys

from pydantic_ai import Agent

variant, mode, chats = sys.argv[1:]


def web_search(query: str) -> str:
    return "Found"


async def main():
    agent = Agent(f"{variant}:zhiji", instructions="Be kind.", tools=[web_search])
    for chat in json.loads(chats):
        history = []
        for text in chat:
            if mode == "streamed":
                async with agent.run_stream(text, message_history=history) as result:
                    print(await result.get_output())
            else:
                result = await agent.run(text, message_history=history)
                print(result.output)
            history = result.all_messages()


asyncio.run(main())
