// Prints schemas as Zod 3 and Zod 4 write them, each with values that Zod takes and that it refuses.
const { zodToJsonSchema } = require("zod-to-json-schema");
const zod3 = require("zod3").z;
const zod4 = require("zod").z;

/** For either version: a name, a type, and values to try. */
function cases(z) {
  const size = z.enum(["small", "large"]);
  const tree = z.object({ name: z.string(), kids: z.lazy(() => z.array(tree)).optional() });
  const pet = z.discriminatedUnion("kind", [
    z.object({ kind: z.literal("cat"), lives: z.number().int().max(9) }),
    z.object({ kind: z.literal("dog"), tricks: z.array(z.string()) }),
  ]);
  return [
    ["email", z.string().email(), ["zoe.o'neil+x@mail.example.org", "a..b@example.org", "zoe"]],
    ["url", z.string().url(), ["https://example.org/a?b=c#d", "example"]],
    ["uuid", z.string().uuid(), ["123e4567-e89b-42d3-a456-426614174000", "123"]],
    ["date", z.string().date(), ["2024-02-29", "2023-02-29", "soon"]],
    ["datetime", z.string().datetime(), ["2024-02-03T10:00:00Z", "10 o'clock"]],
    ["duration", z.string().duration(), ["P3DT4H", "P", "3 days"]],
    ["emoji", z.string().emoji(), ["🦀", "crab"]],
    ["affixes", z.string().startsWith("a-[").endsWith("/z"), ['a-["é"/z', "a-/z"]],
    ["braces", z.string().regex(/^{[a-z]+}$/), ["{name}", "name"]],
    ["dash", z.string().regex(/^[\w-.]+$/), ["a-b.c_1", "a b", "é"]],
    ["bracket", z.string().regex(/^[a-z[\]]+$/), ["a[b]", "a(b)"]],
    ["password", z.string().regex(/^(?=.*\d)(?!.*\s).{6,}$/), ["secret1", "secrets", "secret 1"]],
    ["twice", z.string().regex(/^(\w)\1$/), ["aa", "ab"]],
    ["length", z.string().min(2).max(4), ["Zoë", "Z", "Zoë M"]],
    ["bounds", z.number().gt(-1.5).lte(20), [-1.25, 0, 20, -1.5, 20.01]],
    ["integer", z.number().int().positive(), [1, 4711, 0, 2.5]],
    ["step", z.number().multipleOf(5), [15, 16]],
    ["undefined", z.string().optional().nullable(), ["a", null, 1]],
    ["record", z.record(size, z.number()), [{ large: 7, small: 3 }, { small: 3, large: 7, huge: 1 }]],
    ["keys", z.record(z.string().regex(/^x-/), z.boolean()), [{ "x-a": true }, { a: true }]],
    ["tuple", z.tuple([z.string(), z.number()]).rest(z.boolean()), [["a", 1, true], [1, "a"]]],
    ["union", pet, [{ kind: "cat", lives: 9 }, { kind: "dog", tricks: [] }, { kind: "cat", lives: 10 }]],
    ["tree", tree, [{ kids: [{ name: "b", kids: [] }], name: "a" }, { kids: [] }]],
  ];
}

function describe(library, z, toSchema) {
  return cases(z).map(([name, type, values]) => {
    const wrapped = z.object({ value: type });
    const documents = values.map((value) => ({ value }));
    const takes = (document) => wrapped.safeParse(document).success;
    return {
      name: `${library} ${name}`,
      schema: toSchema(wrapped),
      valid: documents.filter(takes),
      invalid: documents.filter((document) => !takes(document)),
    };
  });
}

console.log(JSON.stringify([...describe("Zod 3", zod3, zodToJsonSchema), ...describe("Zod 4", zod4, zod4.toJSONSchema)]));
