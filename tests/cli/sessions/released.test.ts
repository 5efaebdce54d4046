// What earlier releases stored still opens.
import { readdirSync, readFileSync } from "node:fs";
import { relative } from "node:path";
import { describe, expect, test } from "vitest";
import { setUpAlerts } from "../../support/alerts.ts";
import { A, B, HOSTS, root, until } from "../../support/index.ts";

async function released(commit = "4d77a54") {
  const rig = await setUpAlerts({}, [A, B]);
  const folder = root(`tests/released/${commit}`);
  for (const entry of readdirSync(folder, { recursive: true, withFileTypes: true })) {
    const file = `${entry.parentPath}/${entry.name}`;
    const place = `home/.local/state/evenkeel/${relative(folder, file)}`;
    if (entry.isFile() && !file.includes("cooldowns"))
      rig.write(place, readFileSync(file, "utf8").replaceAll("/LAB", rig.path()));
  }
  return rig;
}

test("the records and the panel of 4d77a54", async () => {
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

test.each(HOSTS)("a task of 4d77a54 that was killed on %s", async (host) => {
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

describe("what f547701 wrote", () => {
  const states = async (rig) =>
    Object.fromEntries(
      JSON.parse((await rig.cli(["status", "--json"])).stdout).map(({ task, state, attention }) => [
        task,
        `${state} ${attention}`,
      ]),
    );

  test("its tasks, histories and retired tasks open", async () => {
    const rig = await released("f547701");
    await rig.cli(["retire", "--restore", "retired", "retired-killed"]);
    expect(await states(rig)).toEqual({
      ended: "ended false",
      "killed-omp": "dead true",
      "killed-pi": "dead true",
      "looked-at": "dead true",
      limited: "failed true",
      unsent: "failed true",
      retired: "ended false",
      "retired-killed": "stopped false",
    });
    const { events, totals } = JSON.parse((await rig.cli(["log", "ended", "--json"])).stdout);
    expect([events.map(({ event }) => event), totals[0].replies]).toEqual([["started", "finished", "ended"], 1]);
    expect((await rig.cli(["resume", "retired-killed", "--continue"])).stdout).toBe(`answer from ${A}\n`);
  });

  test("its queued alerts are sent, and what it had told is not told again", async () => {
    const rig = await released("f547701");
    expect(await rig.flush()).toEqual([]);
    expect(
      rig
        .read("alerts.lines")
        .match(/: [a-z-]+: \w+/g)
        .sort(),
    ).toEqual([": retired-killed: dead", ": unsent: failed"]);
  });

  test("the timer carries its tasks on with their options", async () => {
    const rig = await released("f547701");
    await rig.cli(["resume", "--all"]);
    const unended = async () => Object.entries(await states(rig)).filter(([, state]) => state !== "ended false");
    await until(async () => (await unended()).length === 1, unended);
    expect(await unended()).toEqual([["unsent", "failed true"]]);
    expect(rig.requests.filter(({ raw }) => /the marker.*Carry on/s.test(raw))).toHaveLength(4);
    expect(rig.requests.filter(({ raw }) => raw.includes("Mind the gap."))).toHaveLength(2);
  });
});
