// Reads JSON with `JSON.parse`, and refuses what that would change without a word: a key that appears
// twice, and a number that it rounds.
//
// Reading the text a second time would take longer than all the rest. So quick tests come first, which
// nearly every good text passes and no bad one does. Only a text that fails one is scanned.

import { DecodeError, type Path } from "./fault.js";
import { type Members, decimal } from "./values.js";

/** How deeply arrays and objects may be nested. */
export const MAX_DEPTH = 127;
export const TOO_DEEP = "is nested more than 127 deep";

/** A double holds any number that is written with fewer digits than this, unless it is tiny or huge. */
const LONG_NUMBER = 16;

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const SPACE = 0x20;

/** A member takes at least this many characters, as `"":0,` does. */
const SHORTEST_MEMBER = 5;

// What `measure` has come across.
let memberCount = 0;
let hasNumber = false;
let hasZero = false;

export function read(text: string): unknown {
  if (typeof text !== "string") throw new TypeError("`parse` takes JSON text; give a parsed value to `from`");
  let value: unknown;
  try {
    value = JSON.parse(text.charCodeAt(0) === 0xfeff ? text.slice(1) : text);
  } catch (cause) {
    throw new DecodeError("syntax", [], `malformed JSON: ${cause instanceof Error ? cause.message : String(cause)}`);
  }
  memberCount = 0;
  hasNumber = hasZero = false;
  // With so little to spare, a text has no room for a member or for digits that the value lacks.
  const spare = text.length - measure(value, 0);
  if (spare < SHORTEST_MEMBER) return value;
  const isSound =
    !Number.isNaN(spare) &&
    memberCount === mostMembers(text) &&
    (!hasNumber || holdsLongNumbers(text)) &&
    !(hasZero && /[eE]-\d\d\d/.test(text));
  if (!isSound) {
    scan(text, (token, path) => {
      if (!isHeld(token)) throw new DecodeError("limit", path, "is a number that a double would round");
    });
  }
  return value;
}

/**
 * A length that every text of this value has at least. It is NaN if the value is too deep, or has a number
 * that is too large or too small for a double's full precision.
 */
function measure(value: unknown, depth: number): number {
  if (typeof value === "number") {
    const size = Math.abs(value);
    hasNumber = true;
    hasZero ||= size === 0;
    if (size === Infinity || (size > 0 && size < 1e-307)) return NaN;
    // Three characters are enough for a billion, as `1e9`.
    return (value < 0 ? 1 : 0) + (size >= 100 || !Number.isInteger(size) ? 3 : size >= 10 ? 2 : 1);
  }
  if (typeof value === "string") return value.length + 2;
  if (typeof value !== "object" || value === null) return value === false ? 5 : 4;
  if (depth === MAX_DEPTH) return NaN;
  // The opening bracket, and then each entry with the comma or the bracket after it.
  let length = 1;
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) length += measure(value[index], depth + 1) + 1;
  } else {
    let count = 0;
    for (const key in value) {
      const item = (value as Members)[key];
      length += key.length + 4 + (typeof item === "string" ? item.length + 2 : measure(item, depth + 1));
      count++;
    }
    memberCount += count;
  }
  return length === 1 ? 2 : length;
}

/** The colons that may follow a key. If the value has as many members, no key appeared twice. */
function mostMembers(text: string): number {
  let count = 0;
  for (let at = text.indexOf(":"); at >= 0; at = text.indexOf(":", at + 1)) {
    let end = at - 1;
    while (text.charCodeAt(end) <= SPACE) end--;
    if (text.charCodeAt(end) === QUOTE && !isEscaped(text, end)) count++;
  }
  return count;
}

function isEscaped(text: string, at: number): boolean {
  let start = at;
  while (text.charCodeAt(start - 1) === BACKSLASH) start--;
  return (at - start) % 2 === 1;
}

/** Whether each long run of digits is a number that is held. A run can't lie between two places that are looked at. */
function holdsLongNumbers(text: string): boolean {
  for (let at = LONG_NUMBER - 1; at < text.length; at += LONG_NUMBER) {
    if (!isDigitOrPoint(text.charCodeAt(at))) continue;
    let start = at;
    while (start > 0 && isDigitOrPoint(text.charCodeAt(start - 1))) start--;
    while (at + 1 < text.length && isDigitOrPoint(text.charCodeAt(at + 1))) at++;
    if (at + 1 - start >= LONG_NUMBER && !isHeld(numberAt(text, start))) return false;
  }
  return true;
}

function isDigitOrPoint(code: number): boolean {
  return (code >= 0x30 && code <= 0x39) || code === 0x2e;
}

function numberAt(text: string, start: number): string {
  let end = start;
  while (end < text.length && "0123456789.eE+-".includes(text.charAt(end))) end++;
  return text.slice(start, end);
}

/**
 * Whether a double stands for the number: it is written back as the same one, or the text is that double
 * with more digits than it needs, as C prints 0.1 as 0.10000000000000001.
 */
function isHeld(token: string): boolean {
  const value = Number(token);
  if (!Number.isFinite(value)) return false;
  const shortest = String(value);
  if (shortest === token) return true;
  const { digits, exponent } = decimal(token);
  const isSame = (text: string) => decimal(text).digits === digits && decimal(text).exponent === exponent;
  const isFloat = !Number.isInteger(value) || /e/i.test(token);
  return isSame(shortest) || (isFloat && digits.length <= 100 && isSame(value.toPrecision(digits.length)));
}

/** Goes through well-formed JSON. It refuses a repeated key and deep nesting, and hands on each number. */
export function scan(text: string, onNumber: (token: string, path: Path) => void): void {
  const path: (string | number)[] = [];
  /** For each open object its keys so far, and nothing for an array. */
  const open: (Set<string> | undefined)[] = [];
  let isKey = false;
  for (let at = 0; at < text.length; at++) {
    const sign = text.charAt(at);
    const last = path.length - 1;
    if (sign === '"') {
      const start = at;
      do at = text.indexOf('"', at + 1);
      while (isEscaped(text, at));
      if (!isKey) continue;
      const key = (path[last] = String(JSON.parse(text.slice(start, at + 1))));
      if (open[last]?.has(key)) throw new DecodeError("syntax", path, "must not appear twice");
      open[last]?.add(key);
      isKey = false;
    } else if (sign === "{" || sign === "[") {
      if (path.length === MAX_DEPTH) throw new DecodeError("limit", path, TOO_DEEP);
      isKey = sign === "{";
      open.push(isKey ? new Set() : undefined);
      path.push(0);
    } else if (sign === "}" || sign === "]") {
      isKey = false;
      open.pop();
      path.pop();
    } else if (sign === ",") {
      isKey = open[last] !== undefined;
      if (!isKey) path[last] = Number(path[last]) + 1;
    } else if (sign >= "0" && sign <= "9") {
      const token = numberAt(text, at);
      onNumber(token, path);
      at += token.length - 1;
    }
  }
}
