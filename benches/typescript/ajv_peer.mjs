// Times generated TypeScript beside `JSON.parse` and a validator that Ajv has compiled.
//
// Each line of standard input is an order, and gets a line with the median seconds per call. Packages are
// looked for in the working directory.

import { readFileSync, readdirSync } from "node:fs";
import { createRequire } from "node:module";
import { basename, dirname, join } from "node:path";
import { createInterface } from "node:readline";

/**
 * @typedef {object} Order
 * @property {string} code The folder of the generated code.
 * @property {string} name The type.
 * @property {string} schema The schema's file. Those beside it can be referred to.
 * @property {string} json A valid document.
 * @property {string} broken One that only a validator would refuse.
 */

const require = createRequire(join(process.cwd(), "package.json"));
const ROUNDS = 601;
/** In milliseconds. So short that most turns end before the system interrupts them. */
const TURN = 0.3;

/** @param {string} file */
function compile(file) {
  const read = (/** @type {string} */ name) => JSON.parse(readFileSync(join(dirname(file), name), "utf8"));
  const Ajv = require(/2020-12/.test(read(basename(file)).$schema) ? "ajv/dist/2020" : "ajv");
  const ajv = new Ajv({ strict: false, validateFormats: false });
  for (const name of readdirSync(dirname(file))) ajv.addSchema(read(name), name);
  return ajv.getSchema(basename(file));
}

/**
 * The contestants take turns, so that whatever else the machine does falls on all of them.
 * @param {(() => unknown)[]} contestants
 */
function perCall(contestants) {
  const turns = contestants.map((contestant) => {
    let calls = 0;
    // Long enough for the optimising compiler.
    for (const end = performance.now() + 1000 * TURN; performance.now() < end; ) contestant();
    for (const end = performance.now() + TURN; performance.now() < end; calls++) contestant();
    return { contestant, calls: Math.max(calls, 1), samples: /** @type {number[]} */ ([]) };
  });
  for (let round = 0; round < ROUNDS; round++) {
    for (const { contestant, calls, samples } of round % 2 ? turns : turns.toReversed()) {
      const started = performance.now();
      for (let call = 0; call < calls; call++) contestant();
      samples.push((performance.now() - started) / calls / 1000);
    }
  }
  return turns.map(({ samples }) => samples.toSorted((one, other) => one - other)[ROUNDS >> 1]);
}

/** @param {Order} order */
async function measure({ code, name, schema, json, broken }) {
  const options = { entryPoints: [join(code, "index.ts")], bundle: true, format: "esm", write: false };
  const bundle = require("esbuild").buildSync(options).outputFiles[0].text;
  const codec = (await import(`data:text/javascript,${encodeURIComponent(bundle)}`))[name];
  const validate = compile(schema);
  if (!validate(codec.parse(json)) || validate(JSON.parse(broken)) || codec.is(JSON.parse(broken))) {
    throw new Error(`the validators disagree on a ${name}`);
  }
  const [ours, parsed, peer] = perCall([
    () => codec.parse(json),
    () => codec.from(JSON.parse(json)),
    () => validate(JSON.parse(json)),
  ]);
  return { ours, parsed, peer };
}

for await (const line of createInterface({ input: process.stdin })) {
  console.log(JSON.stringify(await measure(JSON.parse(line))));
}
