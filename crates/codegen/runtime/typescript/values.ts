// JSON values, and the questions that schemas ask of them.
//
// Draft 4 takes `1` for an integer and not `1.0`. So that a check can tell them apart, `parse` shows
// it the second as a `bigint`. Everything here takes that for the number that it is.

/** An object whose members have not been checked. One that is `undefined` counts as absent. */
export type Members = { readonly [key: string]: unknown };

/**
 * Stands for each tag that the schema does not list. The value is the tag as it was read: typed as
 * `string`, it would keep its variant in every branch of a `switch`.
 */
export type OtherTag = "%other";

export function isObject(value: unknown): value is Members {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function isArray(value: unknown): value is readonly unknown[] {
  return Array.isArray(value);
}

export function isNumber(value: unknown): value is number {
  return typeof value === "number" || typeof value === "bigint";
}

/** Whether a whole number was written with a fraction or an exponent, where that matters. */
export function isWrittenAsFloat(value: unknown): boolean {
  return typeof value === "bigint";
}

/** The value, in a form that `===` can compare with a constant. */
export function scalar(value: unknown): unknown {
  return typeof value === "bigint" ? Number(value) : value;
}

/** A member of `value`, if that is an object. It is never an inherited one, such as `constructor`. */
export function member(value: unknown, key: string): unknown {
  if (!isObject(value)) return undefined;
  const found = value[key];
  // No object inherits a string, and most members that are asked for are tags.
  return typeof found === "string" || Object.prototype.hasOwnProperty.call(value, key) ? found : undefined;
}

export function keys(value: Members): string[] {
  return Object.keys(value).filter((key) => value[key] !== undefined);
}

export function everyMember(value: Members, test: (key: string, item: unknown) => boolean): boolean {
  return keys(value).every((key) => test(key, value[key]));
}

/** A text that two values share exactly if they are equal as JSON. */
function canonical(value: unknown): string {
  if (isArray(value)) return `[${value.map(canonical).join()}]`;
  if (!isObject(value)) return JSON.stringify(scalar(value));
  const entries = keys(value).map((key) => `${JSON.stringify(key)}:${canonical(value[key])}`);
  return `{${entries.sort().join()}}`;
}

export function equal(one: unknown, other: unknown): boolean {
  if (typeof one !== "object" || typeof other !== "object") return scalar(one) === scalar(other);
  return canonical(one) === canonical(other);
}

export function isAmong(value: unknown, values: readonly unknown[]): boolean {
  return typeof value === "string" ? values.includes(value) : values.some((it) => equal(value, it));
}

/** Whether the member is absent, or one of `values`. */
export function memberIs(value: Members, key: string, values: readonly unknown[]): boolean {
  const found = member(value, key);
  return found === undefined || isAmong(found, values);
}

export function isUnique(items: readonly unknown[]): boolean {
  if (items.length < 2) return true;
  const areStrings = items.every((item) => typeof item === "string");
  return new Set(areStrings ? items : items.map(canonical)).size === items.length;
}

export function exactlyOne(...conditions: boolean[]): boolean {
  return conditions.filter(Boolean).length === 1;
}

/** Whether `text` has `count` code points or more. Each takes one or two of the units of `length`. */
export function hasCharacters(text: string, count: number): boolean {
  return text.length >= 2 * count || (text.length >= count && Array.from(text).length >= count);
}

export function isLongerThan(text: string, count: number): boolean {
  return hasCharacters(text, count + 1);
}

/** The size of a written number, as digits without zeros at either end, times a power of ten. */
export function decimal(text: string): { digits: string; exponent: number } {
  const [mantissa = "", power = "0"] = text.toLowerCase().split("e");
  const [whole = "", fraction = ""] = mantissa.split(".");
  const padded = (whole + fraction).replace(/^-?0*/, "");
  let end = padded.length;
  while (padded[end - 1] === "0") end--;
  const exponent = end === 0 ? 0 : Number(power) - fraction.length + padded.length - end;
  return { digits: padded.slice(0, end), exponent };
}

/** Divides the numbers as they are written in decimal, so that 0.3 is a multiple of 0.1. */
export function isMultiple(value: number, divisor: number): boolean {
  if (Number.isSafeInteger(value) && Number.isSafeInteger(divisor)) return value % divisor === 0;
  const [above, below] = [decimal(String(Number(value))), decimal(String(divisor))];
  const scaled = (digits: string, zeros: number) => BigInt(digits + "0".repeat(Math.max(zeros, 0)));
  const shift = above.exponent - below.exponent;
  return scaled(above.digits, shift) % scaled(below.digits, -shift) === BigInt(0);
}

/** Tests a text with a regular expression. That is compiled when it is first needed. */
export function pattern(source: string, flags: string): (text: string) => boolean {
  let compiled: RegExp | undefined;
  return (text) => (compiled ??= new RegExp(source, flags)).test(text);
}
