import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { A, B, BAD_KEY, C, HOSTS, root, setUp, snapshot, withoutHostsWords } from "./support/index.ts";

const EXTENSIONS = readdirSync(root("extensions")).filter((name) => !name.includes("."));

describe.each(HOSTS)("on %s", (host) => {
  test.each([...EXTENSIONS, "suite"])("a healthy -p run with %s exits 0 and says nothing of its own", async (name) => {
    const rig = await setUp();
    const run = await rig.print(host, { load: [name] });
    expect(run).toMatchObject({ code: 0, stdout: `answer from ${A}\n` });
    expect(withoutHostsWords(run.stderr)).toBe("");
    expect(rig.asked()).toEqual([A]);
  });

  test("loading everything twice hops once and registers one /evenkeel", async () => {
    const rig = await setUp();
    rig.script(A, BAD_KEY);
    const session = await rig.rpc(host, {
      load: ["suite", ...EXTENSIONS],
      args: ["-e", root()],
    });
    await session.prompt();
    expect(rig.asked()).toEqual([A, B]);
    const shown = await session.slash("/evenkeel");
    expect(shown.match(/^state: |^fallback: /gm)).toEqual(["state: ", "fallback: "]);
    expect(shown).toContain(`${B}, standing in for ${A}`);
  });
});

test("the lab refuses omp's catalogue fetch, and passes none of this process's variables on", async () => {
  const rig = await setUp();
  await rig.run(["omp", "models", "--json"]);
  expect(rig.provider.refused).toContain("catalog.stencil.so:443");
  const { stdout } = await rig.run(["node", "-p", "Object.keys(process.env).sort().join()"]);
  expect(
    stdout
      .trim()
      .split(",")
      .filter((name) => !name.startsWith("__CF")),
  ).toEqual(Object.keys(rig.env).sort());
});

test("the cached policy never outlives an edit, even one of the same size", async () => {
  const rig = await setUp();
  rig.script(A, BAD_KEY);
  await rig.print("pi");
  expect(atob(Object.values(snapshot(rig.state("policy-cache")))[0])).toContain(B);
  await rig.print("pi");
  rig.policy({ classes: { strong: [A, `${C} `] } });
  await rig.print("pi");
  expect(rig.asked()).toEqual([A, B, A, B, A, C]);
});
