// What the first release stored still opens.
import { readdirSync, readFileSync } from "node:fs";
import { relative } from "node:path";
import { expect, test } from "vitest";
import { A, HOSTS, root, setUp } from "../../support/index.ts";

async function released() {
  const rig = await setUp();
  for (const entry of readdirSync(root("tests/released"), { recursive: true, withFileTypes: true })) {
    const file = `${entry.parentPath}/${entry.name}`;
    const place = `home/.local/state/evenkeel/${relative(root("tests/released"), file)}`;
    if (entry.isFile() && !file.includes("cooldowns"))
      rig.write(place, readFileSync(file, "utf8").replaceAll("/LAB", rig.path()));
  }
  return rig;
}

test("its records and its panel", async () => {
  const rig = await released();
  const tasks = JSON.parse((await rig.cli(["status", "--json"])).stdout);
  expect(tasks.map(({ task, state, session }) => [task, state, session]).sort()).toEqual([
    ["ended-omp", "ended", undefined],
    ["killed-omp", "dead", undefined],
    ["killed-pi", "dead", undefined],
    ["stand-in", "ended", undefined],
  ]);
  expect(await rig.cli(["panel", "status", "p"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("answer from c/peer"),
  });
});

test.each(HOSTS)("a task that was killed on %s", async (host) => {
  const rig = await released();
  expect((await rig.cli(["resume", "--all"])).stdout).toMatch(
    new RegExp(`killed-${host} +left .*did not record its mode`),
  );
  expect((await rig.cli(["resume", `killed-${host}`, "--continue"])).stdout).toBe(`answer from ${A}\n`);
  expect(rig.requests[0].raw).toMatch(/the marker.*echo once/);
});

test("Pi's stand-in entry", async () => {
  const rig = await released();
  const { file } = JSON.parse(rig.read("home/.local/state/evenkeel/tasks/stand-in/pointer.json"));
  await rig.print("pi", { model: null, args: ["--session", rig.write("copy.jsonl", readFileSync(file, "utf8"))] });
  expect(rig.asked()).toEqual([A]);
});
