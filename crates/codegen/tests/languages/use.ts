// A program against the types of `schemas/`. It has to compile, and its assertions have to hold.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { runInNewContext } from "node:vm";

import { Awkward, Maze, Pipeline, PipelineJob, Runner, type Trigger } from "./api/index.js";
import { DecodeError } from "./api/runtime/index.js";

function refusal(work: () => unknown): string {
  try {
    work();
  } catch (error) {
    assert.ok(error instanceof DecodeError, String(error));
    return `${error.kind} ${error.message}`;
  }
  return "accepted";
}

const documents = JSON.parse(readFileSync("documents.json", "utf8")) as { json: string; error?: string }[];
for (const { json, error } of documents) {
  if (error === undefined) assert.deepEqual(JSON.parse(Pipeline.stringify(Pipeline.parse(json))), JSON.parse(json));
  else assert.equal(refusal(() => Pipeline.parse(json)).replace(/^\w+ /, ""), error);
}

// The tag narrows, although the schema lets it have further values.
function describe(trigger: Trigger): string {
  switch (trigger.kind) {
    case "push":
      // @ts-expect-error: only a timer has minutes
      void trigger.minutes;
      return trigger.branch.toUpperCase();
    case "timer":
      return trigger.minutes.toFixed(1);
    default:
      return trigger.kind;
  }
}
const base: Pipeline = { version: 2, jobs: [{ "runs-on": "linux", steps: "make" }], "x-fast": true };
const triggers = [{ kind: "push", branch: "main" }, { kind: "timer", minutes: 5 }, { kind: "manual" }];
assert.deepEqual(triggers.map((trigger) => describe(Pipeline.from({ ...base, trigger }).trigger!)), ["MAIN", "5.0", "manual"]);
assert.deepEqual(Runner.values, ["linux", "macos"]);
const unknown: unknown = { uses: "a" };
assert.ok(PipelineJob.is(unknown) && "uses" in unknown && unknown.uses.length === 1);

// @ts-expect-error: a misspelt key
assert.match(refusal(() => Pipeline.stringify({ ...base, retrys: 1 })), /did you mean `retries`/);
// @ts-expect-error: a tuple has a type for each position
assert.match(refusal(() => Pipeline.stringify({ ...base, window: ["h", 1] })), /^schema \/window\/0: /);
assert.equal(refusal(() => Pipeline.stringify({ ...base, retries: -1 })), "schema /retries: must be at least 0");

// An integer that a double can't tell from its neighbours is refused, also if the caller has parsed it.
const text = (member: string) => `{"version":2,"jobs":[{"uses":"a"}],${member}}`;
assert.equal(Pipeline.parse(text('"retries":9007199254740991')).retries, Number.MAX_SAFE_INTEGER);
for (const member of ["retries", "budget", "meta"]) {
  for (const digits of ["9007199254740993", "1152921504606846976", "123456789012345678901234567890"]) {
    assert.match(refusal(() => Pipeline.parse(text(`"${member}":${digits}`))), new RegExp(`^limit /${member}: `));
  }
}
assert.match(refusal(() => Pipeline.from(JSON.parse(text('"retries":9007199254740993')))), /^limit \/retries: /);
assert.equal(Pipeline.is({ ...base, retries: 2 ** 53 }), false);

// Only JSON is accepted, and `undefined` is a member that is absent.
const cycle: unknown[] = [];
cycle.push(cycle);
for (const meta of [NaN, Infinity, BigInt(1), new Date(), new Map(), () => 1, [undefined], cycle]) {
  assert.equal(Pipeline.is({ ...base, meta }), false, String(meta));
}
assert.equal(Pipeline.is(undefined) || Pipeline.is(Object.create(base)), false);
assert.ok(Pipeline.is({ ...base, name: undefined, unheard: undefined }));
assert.ok(Pipeline.is(runInNewContext(`(${JSON.stringify(base)})`)));
assert.deepEqual(Pipeline.parse(`\ufeff${JSON.stringify(base, null, 2).replaceAll("\n", "\r\n")}`), base);
assert.match(refusal(() => Pipeline.parse(text('"budget":NaN'))), /^syntax malformed JSON: /);

const nested = (depth: number) => text(`"meta":${"[".repeat(depth)}${"]".repeat(depth)}`);
assert.equal(refusal(() => Pipeline.parse(nested(126))), "accepted");
assert.match(refusal(() => Pipeline.parse(nested(127))), /^limit .*nested more than 127 deep$/);
assert.match(refusal(() => Pipeline.parse(nested(100_000))), /^limit /);

// Each level doubles the ways to try, so this ends only if verdicts are remembered.
const maze = (end: string) => `${'{"left":1,"in":'.repeat(100)}${end}${"}".repeat(100)}`;
assert.equal(refusal(() => Maze.parse(maze('{"right":1}'))), "accepted");
assert.match(refusal(() => Maze.parse(maze("{}"))), /^schema (\/in){100}: `left` is required, or `right` is required$/);

// Nothing is inherited, and no key is special.
assert.equal(refusal(() => Awkward.parse("{}")), "accepted");
assert.equal(refusal(() => Awkward.parse('{"__proto__":"a"}')), "schema /__proto__: must be an integer, not a string");
const awkward = '{"__proto__":1,"a/b~\\"\\n${c}`":{"__proto__":[1,true]},"":"\u2028","nothing":{"is":null}}';
assert.equal(Awkward.stringify(Awkward.parse(awkward)), awkward);
assert.match(refusal(() => Awkward.parse('{"a/b~\\"\\n${c}`":{}}')), /^schema \/a~1b~0/);
