// Pi has virtual models from 0.99.
import { describe, expect, test } from "vitest";
import { A, B, BAD_KEY, C, setUp, THROTTLED } from "../support/index.ts";

describe("a virtual model in a class", () => {
  const routerOf = (rig, route: string) =>
    rig.write(
      "router.mjs",
      `export default (pi) => pi.registerVirtualModel({ provider: "router", id: "auto", name: "Auto", route: ${route} });`,
    );
  const pick = (name: string) =>
    `({ model: ctx.modelRegistry.find(...${JSON.stringify(name.split("/"))}), thinkingLevel: "off" })`;

  test.each([
    [
      "gets Pi's own retry, to choose again",
      THROTTLED,
      `({ reason }, ctx) => reason === "retry" ? ${pick(C)} : ${pick(A)}`,
      [A, C],
    ],
    ["fails over once Pi has given up", BAD_KEY, `(_, ctx) => ${pick(A)}`, [A, B]],
    ["fails over when it throws", BAD_KEY, '() => { throw new Error("503 no route"); }', [B]],
  ])("%s", async (_, failure, route, expected) => {
    const rig = await setUp({ policy: { classes: { strong: ["router/auto", B] } } });
    rig.script(A, failure);
    const run = await rig.print("pi", { model: "router/auto", args: ["-e", routerOf(rig, route)] });
    expect([run.stdout, rig.asked()]).toEqual([`answer from ${expected.at(-1)}\n`, expected]);
    expect(rig.record().drift).toBe(expected.includes(B) ? "fallback" : undefined);
  });
});
