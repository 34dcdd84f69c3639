// The `openai` package and the Vercel AI SDK against the servers at OPENAI_BASE_URL and SCRIPTED_BASE_URL.
// @ts-check

import assert from "node:assert/strict";
import { test } from "node:test";

import { createOpenAI, openai } from "@ai-sdk/openai";
import { Output, experimental_generateSpeech as generateSpeech, generateText, stepCountIs, streamText, tool } from "ai";
import OpenAI from "openai";
import { zodFunction, zodResponseFormat, zodResponsesFunction, zodTextFormat } from "openai/helpers/zod";
import { z } from "zod";

const CAPITAL = "What is the capital of France?";
const WEATHER = "What is the weather in Oslo?";
const MAIL = "Extract the booking: I would like a room for 3 nights. Regards, Ada Lovelace";
const BOOKING = { guest: "Ada Lovelace", nights: 3 };
const GREEDY = { model: "auto", temperature: 0 };

const Booking = z.object({ guest: z.string(), nights: z.number().int() });
const weather = { name: "get_weather", description: "Get the current weather in a city.", parameters: z.object({ city: z.string() }) };
/** @type {(input: {city: string}) => string} */
const forecast = ({ city }) => (city === "Oslo" ? "It is snowing, and the temperature is -17 degrees." : "Unknown.");
/** @type {(content: string) => any[]} */
const user = (content) => [{ role: "user", content }];

const client = new OpenAI({ maxRetries: 0 });

for (const streamed of [false, true]) {
  test(`chat completions, streamed: ${streamed}`, async () => {
    const { completions } = client.chat;
    /** @type {(request: any) => Promise<any>} */
    const complete = async (request) => {
      const body = { ...GREEDY, ...request };
      return (await (streamed ? completions.stream(body).finalChatCompletion() : completions.parse(body))).choices[0].message;
    };
    assert.match((await complete({ messages: user(CAPITAL) })).content, /Paris/);
    /** @type {any} */
    const request = { ...GREEDY, stream: streamed, messages: user(WEATHER), tools: [zodFunction({ ...weather, function: forecast })] };
    assert.match((await completions.runTools(request).finalContent()) ?? "", /17/);
    assert.deepEqual((await complete({ messages: user(MAIL), response_format: zodResponseFormat(Booking, "booking") })).parsed, BOOKING);
  });

  test(`responses, streamed: ${streamed}`, async () => {
    /** @type {(request: any) => Promise<any>} */
    const respond = (request) => {
      const body = { ...GREEDY, ...request };
      return streamed ? client.responses.stream(body).finalResponse() : client.responses.parse(body);
    };
    assert.match((await respond({ input: CAPITAL })).output[0].content[0].text, /Paris/);
    const tools = [zodResponsesFunction(weather)];
    const { output } = await respond({ input: user(WEATHER), tools });
    const result = { type: "function_call_output", call_id: output.at(-1).call_id, output: forecast(output.at(-1).parsed_arguments) };
    assert.match((await respond({ input: [...user(WEATHER), ...output, result], tools })).output[0].content[0].text, /17/);
    assert.deepEqual((await respond({ input: MAIL, text: { format: zodTextFormat(Booking, "booking") } })).output_parsed, BOOKING);
  });

  for (const model of [openai("auto"), openai.chat("auto")]) {
    test(`the AI SDK's ${model.provider}, streamed: ${streamed}`, async () => {
      /** @type {(request: any) => Promise<any>} */
      const generate = async (request) => (streamed ? streamText : generateText)({ model, temperature: 0, maxRetries: 0, ...request });
      const first = await generate({ messages: user(CAPITAL) });
      assert.match(await first.text, /Paris/);
      // By default it sends an earlier answer back as a reference to it.
      const messages = [...user(CAPITAL), ...(await first.response).messages, ...user("And of Italy?")];
      assert.match(await (await generate({ messages })).text, /Rome/);

      const tools = { [weather.name]: tool({ description: weather.description, inputSchema: weather.parameters, execute: forecast }) };
      assert.match(await (await generate({ prompt: WEATHER, tools, stopWhen: stepCountIs(2) })).text, /17/);
      assert.deepEqual(await (await generate({ prompt: MAIL, output: Output.object({ schema: Booking }) })).output, BOOKING);
    });
  }
}

test("reasoning does not disturb a stream", async () => {
  const baseURL = process.env.SCRIPTED_BASE_URL;
  const { output } = await new OpenAI({ baseURL }).responses.stream({ model: "thinker", input: CAPITAL }).finalResponse();
  assert.deepEqual(output.map((/** @type {any} */ item) => item.content[0].text), ["Hm.", "Yes."]);
  const scripted = createOpenAI({ baseURL });
  for (const model of [scripted("thinker"), scripted.chat("thinker")]) {
    const first = streamText({ model, prompt: CAPITAL, maxRetries: 0 });
    assert.equal(await first.text, "Yes.");
    const messages = [...user(CAPITAL), ...(await first.response).messages, ...user("Sure?")];
    assert.equal((await generateText({ model, messages, maxRetries: 0 })).text, "Yes.");
  }
});

test("speech", async () => {
  const reply = await client.audio.speech.create({ model: "auto", voice: "nova", input: "Good morning." });
  const file = Buffer.from(await reply.arrayBuffer());
  assert.deepEqual([reply.headers.get("content-type"), file.toString("latin1", 8, 12)], ["audio/wav", "WAVE"]);
  assert.ok(file.length > 20_000);
});

test("the AI SDK's speech, which is MP3", async () => {
  const { audio } = await generateSpeech({ model: openai.speech("auto"), text: "Good morning.", maxRetries: 0 });
  assert.deepEqual([audio.mediaType, audio.uint8Array[0]], ["audio/mpeg", 0xff]);
  assert.ok(audio.uint8Array.length > 4_000);
});
