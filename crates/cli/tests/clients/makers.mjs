// Anthropic's and Ollama's packages against the server at NEARSIDE_URL.
// @ts-check

import assert from "node:assert/strict";
import { test } from "node:test";

import Anthropic from "@anthropic-ai/sdk";
import { Ollama } from "ollama";

const { NEARSIDE_URL: url = "", NEARSIDE_KEY: key = "" } = process.env;
const CAPITAL = "What is the capital of France?";
const WEATHER = "What is the weather in Oslo?";
const FORECAST = "It is snowing, and the temperature is -17 degrees.";
const weather = { name: "get_weather", description: "Get the current weather in a city." };
const parameters = { type: "object", properties: { city: { type: "string" } }, required: ["city"] };
/** @type {(content: unknown) => any[]} */
const user = (content) => [{ role: "user", content }];

const anthropic = new Anthropic({ baseURL: url, apiKey: key, maxRetries: 0 });
const ollama = new Ollama({ host: url, headers: { authorization: `Bearer ${key}` } });

for (const streamed of [false, true]) {
  test(`Anthropic's messages, streamed: ${streamed}`, async () => {
    /** @type {(request: any) => Promise<any>} */
    const create = (request) => {
      const body = { model: "auto", max_tokens: 200, temperature: 0, ...request };
      return streamed ? anthropic.messages.stream(body).finalMessage() : anthropic.messages.create(body);
    };
    const answer = await create({ messages: user(CAPITAL) });
    assert.match(answer.content[0].text, /Paris/);
    const count = await anthropic.messages.countTokens({ model: "auto", messages: user(CAPITAL) });
    assert.equal(answer.usage.input_tokens, count.input_tokens);

    const tools = [{ ...weather, input_schema: parameters }];
    const { content, stop_reason } = await create({ messages: user(WEATHER), tools });
    assert.deepEqual([stop_reason, content.at(-1).input], ["tool_use", { city: "Oslo" }]);
    const result = user([{ type: "tool_result", tool_use_id: content.at(-1).id, content: FORECAST }]);
    const messages = [...user(WEATHER), { role: "assistant", content }, ...result];
    assert.match((await create({ messages, tools })).content[0].text, /17/);
    await assert.rejects(create({ model: "other", messages }), Anthropic.NotFoundError);
  });

  test(`Ollama's chat, streamed: ${streamed}`, async () => {
    /** @type {(request: any) => Promise<any>} */
    const chat = async (request) => {
      /** @type {any} */
      const reply = await ollama.chat({ model: "auto", options: { temperature: 0 }, stream: streamed, ...request });
      const parts = [];
      for await (const { message } of streamed ? reply : [reply]) parts.push(message);
      const content = parts.map((it) => it.content).join("");
      return { role: "assistant", content, tool_calls: parts.flatMap((it) => it.tool_calls ?? []) };
    };
    assert.match((await chat({ messages: user(CAPITAL) })).content, /Paris/);
    assert.deepEqual(JSON.parse((await chat({ messages: user(WEATHER), format: parameters })).content), { city: "Oslo" });

    const tools = [{ type: "function", function: { ...weather, parameters } }];
    const call = await chat({ messages: user(WEATHER), tools });
    assert.deepEqual(call.tool_calls[0].function.arguments, { city: "Oslo" });
    const messages = [...user(WEATHER), call, { role: "tool", tool_name: weather.name, content: FORECAST }];
    assert.match((await chat({ messages, tools })).content, /17/);
    await assert.rejects(chat({ model: "llama3", messages }), /does not exist/);
  });
}

test("Ollama's other routes", async () => {
  assert.match((await ollama.generate({ model: "auto", prompt: CAPITAL, options: { temperature: 0 } })).response ?? "", /Paris/);
  assert.equal((await ollama.embed({ model: "auto", input: [CAPITAL, WEATHER] })).embeddings.length, 2);
  assert.equal((await ollama.list()).models[0].name, "auto");
  assert.ok((await ollama.show({ model: "auto" })).capabilities.includes("tools"));
  assert.match((await ollama.version()).version, /^\d+\.\d+\.\d+$/);
});
