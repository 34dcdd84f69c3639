// Evaluates the few schemas that no type can express: `contains`, `unevaluatedItems`, and an
// `unevaluatedProperties` that depends on the value. The generator has brought them into draft 2020-12.

import { broken } from "./checks.js";
import { type Check, Fault } from "./fault.js";
import { type Members, equal, hasCharacters, isAmong, isArray, isMultiple, isNumber, isObject, isUnique, keys, member, scalar } from "./values.js";

type Schema = boolean | Keywords;
type Schemas = { readonly [key: string]: Schema };
type Limit = `${"min" | "max"}${"imum" | "Length" | "Items" | "Contains" | "Properties"}` | `exclusiveM${"in" | "ax"}imum`;

type Keywords = { readonly [K in Limit | "multipleOf"]?: number } & {
  readonly [K in "not" | "if" | "then" | "else" | "items" | "contains" | "unevaluatedItems"]?: Schema;
} & { readonly [K in "additionalProperties" | "unevaluatedProperties" | "propertyNames"]?: Schema } & {
  readonly [K in "allOf" | "anyOf" | "oneOf" | "prefixItems"]?: readonly Schema[];
} & { readonly [K in "$defs" | "properties" | "patternProperties" | "dependentSchemas"]?: Schemas } & {
  readonly [K in "$ref" | "$dynamicRef" | "pattern"]?: string;
} & {
  readonly type?: string | readonly string[];
  readonly enum?: readonly unknown[];
  readonly const?: unknown;
  readonly uniqueItems?: boolean;
  readonly required?: readonly string[];
  readonly dependentRequired?: { readonly [key: string]: readonly string[] };
};

/** The keys or indices that a schema has evaluated. */
type Evaluated = Set<string | number>;

type Patterns = readonly (readonly [string, (text: string) => boolean])[];

/** The check for a schema, given as JSON text, and each of its patterns. */
export function interpreted(text: string, patterns: Patterns): Check {
  let root: Keywords | undefined;
  return (value) => {
    root ??= JSON.parse(text) as Keywords;
    const outcome = new Evaluation(root, patterns).of(root, value);
    return outcome instanceof Fault ? outcome : undefined;
  };
}

class Evaluation {
  private readonly root: Keywords;
  private readonly patterns: Patterns;
  /** The outcomes of references, which nested alternatives would otherwise follow again and again. */
  private readonly followed: Map<string, Map<unknown, Fault | Evaluated>> = new Map();

  constructor(root: Keywords, patterns: Patterns) {
    this.root = root;
    this.patterns = patterns;
  }

  of(schema: Schema, value: unknown): Fault | Evaluated {
    const seen: Evaluated = new Set();
    if (typeof schema === "boolean") return schema ? seen : broken("is not allowed here");
    const failed = this.assertions(schema, value).find(([, holds]) => !holds);
    if (failed) return broken(`must satisfy \`${failed[0]}\``);
    for (const outcome of this.inPlace(schema, value)) {
      if (outcome instanceof Fault) return outcome;
      outcome.forEach((key) => seen.add(key));
    }
    if (isArray(value)) return this.ofItems(schema, value, seen);
    return isObject(value) ? this.ofMembers(schema, value, seen) : seen;
  }

  private accepts(schema: Schema, value: unknown): boolean {
    return !(this.of(schema, value) instanceof Fault);
  }

  private matches(pattern: string, text: string): boolean {
    return this.patterns.some(([source, test]) => source === pattern && test(text));
  }

  /** Each keyword that applies no other schema, and whether it holds. */
  private assertions(schema: Keywords, value: unknown): [keyof Keywords, boolean][] {
    const found: [keyof Keywords, boolean][] = [];
    const test = <K extends keyof Keywords>(keyword: K, holds: (argument: Exclude<Keywords[K], undefined>) => boolean) => {
      const argument = schema[keyword];
      if (argument !== undefined) found.push([keyword, holds(argument as Exclude<Keywords[K], undefined>)]);
    };
    test("type", (names) => [names].flat().some((name) => hasType(value, name)));
    test("enum", (values) => isAmong(value, values));
    test("const", (only) => equal(value, only));
    if (isNumber(value)) {
      test("minimum", (bound) => value >= bound);
      test("maximum", (bound) => value <= bound);
      test("exclusiveMinimum", (bound) => value > bound);
      test("exclusiveMaximum", (bound) => value < bound);
      test("multipleOf", (divisor) => isMultiple(value, divisor));
    } else if (typeof value === "string") {
      test("minLength", (size) => hasCharacters(value, size));
      test("maxLength", (size) => !hasCharacters(value, size + 1));
      test("pattern", (pattern) => this.matches(pattern, value));
    } else if (isArray(value)) {
      test("minItems", (size) => value.length >= size);
      test("maxItems", (size) => value.length <= size);
      test("uniqueItems", (applies) => !applies || isUnique(value));
    } else if (isObject(value)) {
      const has = (key: string) => member(value, key) !== undefined;
      test("minProperties", (size) => keys(value).length >= size);
      test("maxProperties", (size) => keys(value).length <= size);
      test("required", (required) => required.every(has));
      test("dependentRequired", (lists) => Object.entries(lists).every(([key, list]) => !has(key) || list.every(has)));
    }
    return found;
  }

  /** The outcomes of the schemas that apply to the value itself. */
  private inPlace(schema: Keywords, value: unknown): (Fault | Evaluated)[] {
    const each = (schemas: readonly Schema[] = []) => schemas.map((it) => this.of(it, value));
    const outcomes = each(schema.allOf);
    for (const reference of [schema.$ref, schema.$dynamicRef]) {
      if (reference !== undefined) outcomes.push(this.follow(reference, value));
    }
    for (const keyword of ["anyOf", "oneOf"] as const) {
      if (schema[keyword] === undefined) continue;
      const fitting = each(schema[keyword]).filter((it) => !(it instanceof Fault));
      const holds = keyword === "anyOf" ? fitting.length > 0 : fitting.length === 1;
      outcomes.push(...(holds ? fitting : [broken(`must satisfy \`${keyword}\``)]));
    }
    if (schema.not !== undefined && this.accepts(schema.not, value)) outcomes.push(broken("must satisfy `not`"));
    if (schema.if !== undefined) {
      const premise = this.of(schema.if, value);
      if (premise instanceof Fault) outcomes.push(this.of(schema.else ?? true, value));
      else outcomes.push(premise, this.of(schema.then ?? true, value));
    }
    for (const [key, dependent] of Object.entries(schema.dependentSchemas ?? {})) {
      if (member(value, key) !== undefined) outcomes.push(this.of(dependent, value));
    }
    return outcomes;
  }

  private follow(reference: string, value: unknown): Fault | Evaluated {
    const target = this.root.$defs?.[reference.slice("#/$defs/".length)];
    if (target === undefined) throw new Error(`the generator has left out ${reference}`);
    const outcomes = this.followed.get(reference) ?? new Map<unknown, Fault | Evaluated>();
    const outcome = outcomes.get(value) ?? this.of(target, value);
    this.followed.set(reference, (this.followed.get(reference) ?? outcomes).set(value, outcome));
    return outcome;
  }

  private ofItems(schema: Keywords, value: readonly unknown[], seen: Evaluated): Fault | Evaluated {
    let contained = 0;
    for (let index = 0; index < value.length; index++) {
      if (schema.contains !== undefined && this.accepts(schema.contains, value[index])) {
        contained++;
        seen.add(index);
      }
      const applied = schema.prefixItems?.[index] ?? schema.items ?? (seen.has(index) ? undefined : schema.unevaluatedItems);
      if (applied === undefined) continue;
      const outcome = this.of(applied, value[index]);
      if (outcome instanceof Fault) return outcome.at(index);
      seen.add(index);
    }
    if (schema.contains === undefined) return seen;
    const { minContains = 1, maxContains = Infinity } = schema;
    if (contained < minContains) return broken(`must have at least ${minContains} of the items that \`contains\` describes`);
    return contained > maxContains ? broken(`must have at most ${maxContains} of the items that \`contains\` describes`) : seen;
  }

  private ofMembers(schema: Keywords, value: Members, seen: Evaluated): Fault | Evaluated {
    const patterned = Object.entries(schema.patternProperties ?? {});
    for (const key of keys(value)) {
      if (!this.accepts(schema.propertyNames ?? true, key)) return broken("must satisfy `propertyNames`").at(key);
      const applied = patterned.filter(([pattern]) => this.matches(pattern, key)).map(([, it]) => it);
      const named = member(schema.properties, key) as Schema | undefined;
      if (named !== undefined) applied.push(named);
      const rest = schema.additionalProperties ?? (seen.has(key) ? undefined : schema.unevaluatedProperties);
      if (applied.length === 0 && rest !== undefined) applied.push(rest);
      for (const it of applied) {
        const outcome = this.of(it, value[key]);
        if (outcome instanceof Fault) return outcome.at(key);
        seen.add(key);
      }
    }
    return seen;
  }
}

function hasType(value: unknown, name: string): boolean {
  if (name === "integer") return Number.isInteger(scalar(value));
  return name === (value === null ? "null" : isArray(value) ? "array" : typeof scalar(value));
}
