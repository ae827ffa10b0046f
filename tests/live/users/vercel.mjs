// Used as agents_sdk.py is, from the folder that holds node_modules.
import { anthropic } from "@ai-sdk/anthropic";
import { openai } from "@ai-sdk/openai";
import { generateText, stepCountIs, streamText, tool } from "ai";
import { z } from "zod";

const [variant, mode, chats] = process.argv.slice(-3);
const model = { openai, anthropic }[variant]("zhiji");
const tools = { web_search: tool({ inputSchema: z.object({ query: z.string() }), execute: async () => "Found" }) };

for (const chat of JSON.parse(chats)) {
  const messages = [];
  for (const content of chat) {
    messages.push({ role: "user", content });
    const generate = mode === "streamed" ? streamText : generateText;
    const result = await generate({ model, instructions: "Be kind.", messages, tools, stopWhen: stepCountIs(3) });
    console.log(await result.text);
    messages.push(...(await result.responseMessages));
  }
}
