// Why a value was refused.

import { type Members, keys, member } from "./values.js";

/** A document that is malformed, that breaks its schema, or that JavaScript can't hold unchanged. */
export class DecodeError extends Error {
  override readonly name = "DecodeError";
  /** Which of the three it is. */
  readonly kind: "syntax" | "schema" | "limit";
  /** The JSON pointer of the value at fault, such as `/pets/0/name`. It is empty for the root. */
  readonly pointer: string;
  /** The message without the pointer. */
  readonly reason: string;

  constructor(kind: DecodeError["kind"], path: Path, reason: string) {
    const pointer = path.map((key) => `/${String(key).replace(/~/g, "~0").replace(/\//g, "~1")}`).join("");
    super(pointer === "" ? reason : `${pointer}: ${reason}`);
    this.kind = kind;
    this.pointer = pointer;
    this.reason = reason;
  }
}

/** The keys and indices that lead to a value. */
export type Path = readonly (string | number)[];

/** What a check finds. It is nothing if the value is valid. */
export type Verdict = Fault | undefined;

/** Holds a JSON value against one schema. */
export type Check = (value: unknown) => Verdict;

/** What a value failed on: its JSON type, the constant that names a variant, or anything else. */
type Cause = "type" | "tag" | "rule";

/** A broken rule. A union makes many and drops most, so it has no stack, and is put into words late. */
export class Fault {
  readonly words: () => string;
  readonly cause: Cause;
  readonly path: Path;
  /** The keys that the schema names, if it describes an object. */
  readonly known: readonly string[];

  constructor(words: () => string, cause: Cause = "rule", path: Path = [], known: readonly string[] = []) {
    this.words = words;
    this.cause = cause;
    this.path = path;
    this.known = known;
  }

  /** The fault as the array or object that holds the value sees it. */
  at(key: string | number): Fault {
    return new Fault(this.words, this.cause, [key, ...this.path]);
  }

  /** The fault as one of `object`, whose schema names the keys `known`. */
  of(object: Members, known: readonly string[]): Fault {
    const key = this.path[0];
    if (key === undefined) {
      return new Fault(() => this.words() + hint(object, known, known), this.cause, [], known);
    }
    if (member(object, String(key)) === undefined) {
      return new Fault(() => `\`${key}\` is required${hint(object, known, [String(key)])}`, "rule", [], known);
    }
    return new Fault(this.words, this.cause, this.path, known);
  }
}

/** The first keys that are not `known`. To look for misspellings among a million would take too long. */
export function strays(object: Members, known: readonly string[]): string[] {
  return keys(object).filter((key) => !known.includes(key)).slice(0, 20);
}

function hint(object: Members, known: readonly string[], wanted: readonly string[]): string {
  for (const key of strays(object, known)) {
    const meant = meantBy(key, object, wanted);
    if (meant !== undefined) return `; is \`${key}\` a misspelling of \`${meant}\`?`;
  }
  return "";
}

/** Of the `known` keys that `object` lacks, the one that `key` is a likely misspelling of. */
export function meantBy(key: string, object: Members, known: readonly string[]): string | undefined {
  const plain = (text: string) => text.toLowerCase().replace(/[-_ ]/g, "");
  const written = plain(key);
  let meant: string | undefined;
  let least = Math.min(Math.floor(written.length / 3), 2) + 1;
  for (const candidate of known) {
    const right = plain(candidate);
    if (Math.abs(right.length - written.length) >= least || member(object, candidate) !== undefined) continue;
    const edits = distance(written, right, least);
    if (edits < least) [meant, least] = [candidate, edits];
  }
  return meant;
}

/** How many insertions, deletions, replacements and swaps turn one text into the other, up to `most`. */
function distance(one: string, other: string, most: number): number {
  let same = 0;
  while (same < one.length && one[same] === other[same]) same++;
  if (most === 0 || (same === one.length && same === other.length)) return 0;
  const after = (left: number, right: number) => distance(one.slice(same + left), other.slice(same + right), most - 1);
  const isSwap = one[same] === other[same + 1] && one[same + 1] === other[same];
  return 1 + Math.min(after(1, 0), after(0, 1), isSwap ? after(2, 2) : after(1, 1));
}
