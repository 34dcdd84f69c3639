// The checks that those of generated types are put together from. Each refuses `undefined`.

import { type Check, Fault, type Verdict, meantBy } from "./fault.js";
import { type Members, equal, isAmong, isArray, isNumber, isObject, keys, member } from "./values.js";

/** The fault of a value that has the wrong JSON type. */
export function expected(what: string, value: unknown): Fault {
  return new Fault(() => `must be ${what}, not ${typeName(value)}`, "type");
}

function typeName(value: unknown): string {
  if (value === null || value === undefined) return String(value);
  if (isNumber(value)) return "a number";
  return isArray(value) ? "an array" : isObject(value) ? "an object" : `a ${typeof value}`;
}

export function broken(rule: string): Fault {
  return new Fault(() => rule);
}

export function ensure(holds: boolean, rule: string): Verdict {
  return holds ? undefined : broken(rule);
}

export function ensureKeys(value: Members, holds: (key: string) => boolean, rule: string): Verdict {
  const key = keys(value).find((it) => !holds(it));
  return key === undefined ? undefined : broken(rule).at(key);
}

export function never(_value: unknown): Verdict {
  return broken("is not allowed here");
}

export function json(value: unknown): Verdict {
  return value === undefined ? expected("a JSON value", value) : undefined;
}

export function nullValue(value: unknown): Verdict {
  return value === null ? undefined : expected("null", value);
}

export function boolean(value: unknown): Verdict {
  return typeof value === "boolean" ? undefined : expected("a boolean", value);
}

export function string(value: unknown): Verdict {
  return typeof value === "string" ? undefined : expected("a string", value);
}

export function nonEmptyString(value: unknown): Verdict {
  return value === "" ? broken("must not be empty") : string(value);
}

export function number(value: unknown): Verdict {
  return isNumber(value) ? undefined : expected("a number", value);
}

export function integer(value: unknown): Verdict {
  return isInteger(value) ? undefined : notInteger(value);
}

export function notInteger(value: unknown): Fault {
  return isNumber(value) ? broken("must be an integer") : expected("an integer", value);
}

/**
 * Thrown for an integer from 2⁵³ on, where a `number` stands for several. It ends the whole check,
 * since a mere fault would count as a success under `not`.
 */
export class UnsafeInteger {
  readonly value: unknown;

  constructor(value: unknown) {
    this.value = value;
  }
}

export function isInteger(value: unknown): value is number {
  if (Number.isSafeInteger(value)) return true;
  if (Number.isInteger(value)) throw new UnsafeInteger(value);
  return false;
}

export function constant(value: unknown, only: unknown): Verdict {
  return value === only || equal(value, only) ? undefined : unlisted([only], true);
}

export function among(value: unknown, values: readonly unknown[]): Verdict {
  return isAmong(value, values) ? undefined : unlisted(values, values.length === 1);
}

function unlisted(values: readonly unknown[], isTag: boolean): Fault {
  const words = () => {
    const shown = values.slice(0, 20).map((it) => JSON.stringify(it));
    const last = values.length > shown.length ? `one of ${values.length - shown.length} more` : shown.pop();
    return `must be ${shown.length > 0 ? `${shown.join(", ")} or ` : ""}${last ?? "a number that JavaScript can't hold"}`;
  };
  return new Fault(words, isTag ? "tag" : "rule");
}

/** The fault of an object whose tag, at the end of `path`, is none of `tags`. */
export function unknownTag(value: unknown, path: readonly string[], tags: readonly unknown[]): Fault {
  const [key, ...rest] = path;
  if (key === undefined) return unlisted(tags, true);
  if (!isObject(value)) return expected("an object", value);
  return unknownTag(member(value, key), rest, tags).at(key).of(value, [key]);
}

export function optional(value: unknown, check: Check): Verdict {
  return value === undefined ? undefined : check(value);
}

/** Checks the items from `start` on. */
export function items(value: readonly unknown[], check: Check, start = 0): Verdict {
  for (let index = start; index < value.length; index++) {
    const fault = check(value[index]);
    if (fault) return fault.at(index);
  }
  return undefined;
}

/** Checks each member whose key is not `known`: as the first of `patterns` that it matches, or else with `check`. */
export function others(
  value: Members,
  known: readonly string[],
  check: Check,
  patterns?: readonly (readonly [(key: string) => boolean, Check])[],
): Verdict {
  for (const key in value) {
    if (known.includes(key) || value[key] === undefined) continue;
    const chosen = patterns?.find((it) => it[0](key))?.[1] ?? check;
    const fault = chosen === never ? unknownKey(key, value, known) : chosen(value[key]);
    if (fault) return fault.at(key);
  }
  return undefined;
}

function unknownKey(key: string, value: Members, known: readonly string[]): Fault {
  return new Fault(() => {
    const meant = meantBy(key, value, known);
    return `is not allowed here${meant === undefined ? "" : `; did you mean \`${meant}\`?`}`;
  });
}

/** Checks every member of an object that names none. */
export function members(value: Members, check: Check): Verdict {
  for (const key in value) {
    const fault = check(value[key]);
    if (fault) return fault.at(key);
  }
  return undefined;
}
