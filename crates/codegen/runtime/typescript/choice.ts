// Alternatives that have to be tried, and which of them a refused value was meant to be.

import { type Check, Fault, type Verdict, meantBy, strays } from "./fault.js";
import { type Members, isObject, member } from "./values.js";

/** Within this many attempts, verdicts are remembered. Most documents stay below it, and pay nothing. */
const REMEMBER_FROM = 4;

let nesting = 0;
let remembered: Map<unknown, Map<Check, Verdict>> | undefined;

/**
 * Checks a value that other checks will look at too. Nested alternatives multiply: without a memory,
 * a document that is 100 deep could be checked 2¹⁰⁰ times.
 */
export function attempt(value: unknown, check: Check): Verdict {
  if (typeof value !== "object") return check(value);
  nesting++;
  try {
    if (nesting < REMEMBER_FROM) return check(value);
    remembered ??= new Map();
    const verdicts = remembered.get(value) ?? new Map<Check, Verdict>();
    remembered.set(value, verdicts);
    if (!verdicts.has(check)) verdicts.set(check, check(value));
    return verdicts.get(check);
  } finally {
    if (--nesting === 0) remembered = undefined;
  }
}

export function fits(value: unknown, check: Check): boolean {
  return attempt(value, check) === undefined;
}

/** Whether the member is absent, or fits. */
export function memberFits(value: Members, key: string, check: Check): boolean {
  return attemptMember(value, key, check) === undefined;
}

export function attemptMember(value: Members, key: string, check: Check): Verdict {
  const found = member(value, key);
  return found === undefined ? undefined : attempt(found, check)?.at(key);
}

export function anyOf(value: unknown, branches: readonly Check[]): Verdict {
  const faults: Fault[] = [];
  for (const branch of branches) {
    const fault = attempt(value, branch);
    if (fault === undefined) return undefined;
    faults.push(fault);
  }
  return meant(value, faults);
}

export function oneOf(value: unknown, branches: readonly Check[]): Verdict {
  const faults: Fault[] = [];
  for (const branch of branches) {
    const fault = attempt(value, branch);
    if (fault) faults.push(fault);
  }
  if (faults.length === branches.length) return meant(value, faults);
  return faults.length === branches.length - 1 ? undefined : new Fault(() => "must match only one of its alternatives");
}

/** The fault of the branch that was meant. Where several are left and fail at one place, it tells of them all. */
function meant(value: unknown, faults: Fault[]): Fault {
  const object = isObject(value) ? value : {};
  const merits: ((fault: Fault) => number)[] = [
    (fault) => Number(fault.cause !== "type" || fault.path.length > 0),
    (fault) => Number(fault.cause !== "tag" || fault.path.length !== 1),
    (fault) => fault.known.filter((key) => member(object, key) !== undefined).length,
    (fault) => strays(object, fault.known).filter((key) => meantBy(key, object, fault.known) !== undefined).length,
    (fault) => fault.path.length,
  ];
  let best = faults;
  for (const merit of merits) {
    if (best.length === 1) break;
    const scores = best.map(merit);
    const top = Math.max(...scores);
    best = best.filter((_, index) => scores[index] === top);
  }
  return best.reduce((first, other) => {
    if (other === first || other.path.some((key, index) => key !== first.path[index])) return first;
    let words: string | undefined;
    const either = () => Array.from(new Set([first, other].flatMap((it) => it.words().split(", or ")))).join(", or ");
    return new Fault(() => (words ??= either()), first.cause, first.path, first.known);
  });
}
