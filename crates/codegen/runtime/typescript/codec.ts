// What each generated type offers: the ways from text and unknown values to the type, and back.

import { UnsafeInteger, broken } from "./checks.js";
import { type Check, DecodeError, type Path, type Verdict } from "./fault.js";
import { MAX_DEPTH, TOO_DEEP, read, scan } from "./text.js";
import type { Members } from "./values.js";

/** Reads and writes the documents of one schema. The functions need no `this`. */
export interface Codec<T> {
  /**
   * Reads JSON text.
   * @throws {DecodeError} If it is malformed or invalid, repeats a key, or has a number that would be rounded.
   */
  readonly parse: (text: string) => T;
  /** Whether a value is JSON that the schema accepts. */
  readonly is: (value: unknown) => value is T;
  /**
   * Returns the same value with its type.
   * @throws {DecodeError} Where `is` would be false.
   */
  readonly from: (value: unknown) => T;
  /**
   * Writes JSON text, after checking the rules that the type can't express.
   * @throws {DecodeError} Where `is` would be false.
   */
  readonly stringify: (value: T, indent?: number) => string;
}

/** The codec of a schema that lists its values. */
export interface Enumeration<T> extends Codec<T> {
  /** Every value, in the schema's order. */
  readonly values: readonly T[];
}

/** `asWritten` gives what `check` is to see of a parsed text, if that is not its value. */
export function codec<T>(check: Check, asWritten?: (text: string, value: unknown) => unknown): Codec<T> {
  const from = (value: unknown): T => {
    const foreign = notJson(value, 0);
    const reason = foreign?.words();
    if (foreign) throw new DecodeError(reason === TOO_DEEP ? "limit" : "syntax", foreign.path, foreign.words());
    enforce(check, value);
    return value as T;
  };
  return {
    parse: (text) => {
      const value = read(text);
      enforce(check, asWritten ? asWritten(text, value) : value);
      return value as T;
    },
    is: (value): value is T => {
      try {
        return notJson(value, 0) === undefined && check(value) === undefined;
      } catch (error) {
        if (error instanceof UnsafeInteger) return false;
        throw error;
      }
    },
    from,
    stringify: (value, indent) => JSON.stringify(from(value), undefined, indent),
  };
}

function enforce(check: Check, value: unknown): void {
  let fault: Verdict;
  try {
    fault = check(value);
  } catch (error) {
    if (!(error instanceof UnsafeInteger)) throw error;
    throw new DecodeError("limit", find(error.value, value) ?? [], "is an integer past 2^53 - 1, which JavaScript would round");
  }
  if (fault) throw new DecodeError("schema", fault.path, fault.words());
}

function find(wanted: unknown, value: unknown): Path | undefined {
  if (typeof value !== "object" || value === null) return value === wanted ? [] : undefined;
  for (const [key, item] of Object.entries(value)) {
    const rest = find(wanted, item);
    if (rest) return [key, ...rest];
  }
  return undefined;
}

/** Finds what `JSON.stringify` would change or drop, such as NaN or a `Date`. A cycle counts as too deep. */
function notJson(value: unknown, depth: number): Verdict {
  if (typeof value === "string" || typeof value === "boolean" || value === null) return undefined;
  if (typeof value === "number") return Number.isFinite(value) ? undefined : broken("must be a finite number");
  if (typeof value !== "object") return broken(`is of the type \`${typeof value}\`, which JSON does not have`);
  if (depth === MAX_DEPTH) return broken(TOO_DEEP);
  if (Array.isArray(value)) {
    for (let index = 0; index < value.length; index++) {
      const fault = notJson(value[index], depth + 1);
      if (fault) return fault.at(index);
    }
    return undefined;
  }
  if (!isPlain(value)) return broken("must be a plain object, and not an instance of a class");
  for (const key in value) {
    const item = value[key];
    const fault = typeof item === "string" || item === undefined ? undefined : notJson(item, depth + 1);
    if (fault) return fault.at(key);
  }
  return undefined;
}

/** Whether it inherits no member. Another realm, such as a frame, has an `Object.prototype` of its own. */
function isPlain(value: object): value is Members {
  const parent: unknown = Object.getPrototypeOf(value);
  if (parent === Object.prototype || parent === null) return true;
  return Object.getPrototypeOf(parent) === null && Object.keys(parent as object).length === 0;
}

/** For draft 4, where `1.0` is no integer: the value with each whole number that is written so as a `bigint`. */
export function draft4(text: string, value: unknown): unknown {
  if (!/\d(\.0+(?!\d)|[eE][-+\d]+\s*([,\]}]|$))/.test(text)) return value;
  const root: { [key: string]: unknown } = { value: read(text) };
  scan(text, (token, path) => {
    if (!/[.eE]/.test(token) || !Number.isInteger(Number(token))) return;
    let [holder, key] = [root, "value"];
    for (const next of path) [holder, key] = [holder[key] as typeof root, String(next)];
    holder[key] = BigInt(Number(holder[key]));
  });
  return root["value"];
}
