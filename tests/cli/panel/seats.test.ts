import { expect, test } from "vitest";
import { withoutNames } from "../../../cli/panel/blind.ts";
import { chooseLineup } from "../../../cli/panel/seats.ts";

const pi = (model: string, effort?: string) => ({ host: "pi", model, effort });

function lineup(policy: object, down: string[] = []) {
  const availability = {
    policy: { classes: {}, panel: {}, ...policy },
    defaultHost: "pi",
    ranked: (members) => members,
    isReady: ({ model }) => !down.includes(model),
  };
  return Object.values(chooseLineup(availability, false));
}
const models = (...args: Parameters<typeof lineup>) => lineup(...args).map(({ model }) => model);

test("with no panel section, the first class is seated: ready first, each model once, and no effort injected", () => {
  const classes = { first: ["p/a", "q/a", "p/b", "p/c", "p/d"], second: ["p/z"] };
  expect(lineup({ classes })).toEqual([pi("p/a"), pi("p/b"), pi("p/c")]);
  expect(models({ classes }, ["p/a", "p/b"])).toEqual(["q/a", "p/c", "p/d"]);
});

test("the first seat gives way when the second has no other choice", () => {
  expect(models({ panel: { analyst_a: [pi("p/a"), pi("p/b")], analyst_b: pi("p/a"), judge: pi("p/c") } })).toEqual([
    "p/b",
    "p/a",
    "p/c",
  ]);
});

test("two sizes of a model are two models", () => {
  expect(models({ classes: { local: ["p/a:8b", "p/a:32b"] } })).toEqual(["p/a:8b", "p/a:32b", "p/a:8b"]);
});

test.each([
  [{}, /neither `panel.analyst_.` nor any `classes`/],
  [{ classes: { one: ["p/a", "q/a:1m"] } }, /one model.*--reduced/],
  [{ classes: { x: ["p/a", "p/b"] }, panel: { judge: pi("p/c", "auto") } }, /pi does not accept the effort "auto"/],
])("%j is refused", (policy, message) => {
  expect(() => lineup(policy)).toThrow(message);
});

test("names are removed only where they stand whole", () => {
  const text =
    "I am Big Name 5.5 (p/big-name-5-5:high), not o3. See demo3, o3-notes, o3.ts, src/o3/x and big-name-5-50.";
  expect(withoutNames(text, ["p/big-name-5-5", "q/o3"])).toBe(
    "I am [model] ([model]:high), not [model]. See demo3, o3-notes, o3.ts, src/o3/x and big-name-5-50.",
  );
});
