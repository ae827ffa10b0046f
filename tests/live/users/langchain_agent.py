"""Used as agents_sdk.py is. It summarises its history at every chance."""

import json
import sys

from langchain.agents import create_agent
from langchain.agents.middleware import SummarizationMiddleware
from langchain.chat_models import init_chat_model

variant, mode, chats = sys.argv[1:]


def web_search(query: str) -> str:
    """Searches the web."""
    return "Found"


options = {"use_responses_api": True} if variant == "responses" else {}
model = init_chat_model(f"{'openai' if options else variant}:zhiji", streaming=mode == "streamed", **options)
summarising = SummarizationMiddleware(model, trigger=("messages", 5), keep=("messages", 3))
agent = create_agent(model, [web_search], system_prompt="Be kind.", middleware=[summarising])
for chat in json.loads(chats):
    history = []
    for text in chat:
        history = agent.invoke({"messages": [*history, {"role": "user", "content": text}]})["messages"]
        print(history[-1].text)
