"""Usage: VARIANT MODE CHATS. A chat is a list of messages. The URL and the key come from the SDK's own variables."""

import asyncio
import json
import sys

from agents import Agent, Runner, function_tool, set_tracing_disabled

variant, mode, chats = sys.argv[1:]
set_tracing_disabled(True)  # Traces go to OpenAI, whatever the base URL.


@function_tool
def web_search(query: str) -> str:
    return "Found"


async def main():
    agent = Agent(name="Assistant", instructions="Be kind.", tools=[web_search])
    for chat in json.loads(chats):
        history, chain = [], {"auto_previous_response_id": True} if variant == "chained" else {}
        for text in chat:
            said = [*history, {"role": "user", "content": text}]
            if mode == "streamed":
                result = Runner.run_streamed(agent, said, **chain)
                async for _ in result.stream_events():
                    pass
            else:
                result = await Runner.run(agent, said, **chain)
            print(result.final_output)
            if chain:
                chain = {"previous_response_id": result.last_response_id}
            else:
                history = result.to_input_list()


asyncio.run(main())
