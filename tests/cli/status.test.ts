import { expect, test } from "vitest";
import { thisProcess } from "../../shared/state/owner.ts";
import { formatFacts, formatRecord } from "../../shared/state/record.ts";
import { A, B, type Rig, setUp, until } from "../support/index.ts";

function plant(rig: Rig, task: string, facts = {}, owner = thisProcess()) {
  const text = formatRecord(formatFacts({ state: "idle", model: A, recorded: A, ...facts }), owner, Date.now());
  return rig.write(`home/.local/state/evenkeel/tasks/${task}/live-model`, text);
}

test("--recorded compares with the supervisor's own record, thinking level aside", async () => {
  const rig = await setUp();
  plant(rig, "t");
  expect(await rig.status("--recorded", `${A}:high`)).toBe(`state: idle · model: ${A}`);
  expect(await rig.status("--recorded", B)).toBe(`state: idle · model: ${A} · model-drift: ${A} live (recorded ${B})`);
});

test("a reused pid is not the owner", async () => {
  const rig = await setUp();
  plant(rig, "t", { state: "working" }, { pid: process.pid, start: "earlier" });
  expect(await rig.status()).toBe(`state: dead · model: ${A}`);
});

test("the table puts those that need attention first, and --check counts them", async () => {
  const rig = await setUp();
  plant(rig, "a-fine");
  expect((await rig.cli(["status", "--check"])).code).toBe(0);
  plant(rig, "b-failed", { state: "failed", error: "401" });
  plant(rig, "c-drifted", { model: B, drift: "fallback" });
  rig.write("home/.local/state/evenkeel/tasks/d-garbage/live-model", "\0\x1b[2Jstate=");
  const { stdout, code } = await rig.cli(["status", "--check"]);
  expect(stdout.match(/^\S+ +\S+/gm).map((row) => row.replace(/ +/, " "))).toEqual([
    "TASK STATE",
    "b-failed failed",
    "c-drifted idle",
    "d-garbage dead",
    "a-fine idle",
  ]);
  expect(code).toBe(1);
  expect(JSON.parse((await rig.cli(["status", "c-drifted", "--json"])).stdout)).toMatchObject({
    model: B,
    recorded: A,
    drift: "fallback",
    attention: true,
  });
});

test("--watch prints a line for each change", async () => {
  const rig = await setUp();
  plant(rig, "t");
  const { output } = rig.start(rig.cliCommand(["status", "t", "--watch"]));
  await until(() => output.stdout);
  plant(rig, "t", { state: "working" });
  await until(() => output.stdout.includes("working"));
  expect(output.stdout).toBe(`state: idle · model: ${A}\nstate: working · model: ${A}\n`);
});

test.each([
  [["status", "nobody"], 1, "evenkeel status"],
  [["status", "../escape"], 2, "not a task name"],
  [["status", "--jsno"], 2, "usage: evenkeel status"],
  [["stats"], 2, "did you mean status?"],
])("%j exits %i", async (args, code, hint) => {
  expect(await (await setUp()).cli(args)).toMatchObject({ code, stdout: "", stderr: expect.stringContaining(hint) });
});
