// Answers each line of standard input, `MODULE CODEC JSON`, with a line: `valid JSON`, `invalid WHY`,
// `limit WHY` or `fault WHY`.

import { readFileSync } from "node:fs";

/** @typedef {{ parse(text: string): unknown, is(value: unknown): boolean, stringify(value: unknown): string }} Codec */

/**
 * @param {Codec} codec
 * @param {string} json
 */
function answer(codec, json) {
  let value;
  try {
    value = codec.parse(json);
  } catch (error) {
    if (!(error instanceof Error && "kind" in error)) throw error;
    // Only text shows that a whole number has a fraction, which draft 4 minds.
    const isAsWritten = JSON.stringify(JSON.parse(json)) === json;
    if (isAsWritten && codec.is(JSON.parse(json))) return "fault `parse` refuses what `is` accepts";
    return `${error.kind === "limit" ? "limit" : "invalid"} ${JSON.stringify(error.message)}`;
  }
  return codec.is(value) ? `valid ${codec.stringify(value)}` : "fault `is` refuses what `parse` accepts";
}

for (const line of readFileSync(0, "utf8").split("\n").filter(Boolean)) {
  const [module = "", name = ""] = line.split(" ", 2);
  try {
    const codec = (await import(`./${module}.js`))[name];
    console.log(answer(codec, line.slice(module.length + name.length + 2)));
  } catch (error) {
    console.log(`fault ${JSON.stringify(String(error))}`);
  }
}
