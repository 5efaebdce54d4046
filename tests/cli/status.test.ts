import { utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { thisProcess } from "../../shared/state/processes.ts";
import { formatRecord } from "../../shared/state/record.ts";
import { A, B, type Rig, setUp, until } from "../support/index.ts";

function plant(rig: Rig, task: string, facts = {}, owner = thisProcess()) {
  const text = formatRecord({ state: "idle", model: A, recorded: A, ...facts }, owner, Date.now());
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
    "d-garbage dead",
    "c-drifted idle",
    "a-fine idle",
  ]);
  expect(code).toBe(1);
  expect(JSON.parse((await rig.cli(["status", "c-drifted", "--json"])).stdout)).toMatchObject({
    model: B,
    recorded: A,
    drift: "fallback",
    attention: false,
    alive: true,
  });
  const checks = ["--check", "--check=notice"].map(async (flag) => (await rig.cli(["status", "c-drifted", flag])).code);
  expect(await Promise.all(checks)).toEqual([0, 1]);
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

test("a task that finished on an equal is neither attention nor a notice, and its line still names the equal", async () => {
  const rig = await setUp();
  plant(rig, "t", { state: "ended", model: B, drift: "fallback" });
  expect(await rig.cli(["status", "t", "--check=notice"])).toMatchObject({
    code: 0,
    stdout: expect.stringContaining(`${B} live`),
  });
});

test("the table gives ages, resets, an unnamed session's directory and the next command", async () => {
  const rig = await setUp();
  const at = (ms: number) => new Date(Date.now() + ms).toISOString();
  plant(rig, "limited", { state: "waiting", kind: "quota", since: at(-180_000), until: at(7_200_000) });
  plant(rig, "0199-unnamed", { cwd: "/projects/site" });
  plant(rig, "killed", { state: "working" }, { pid: process.pid, start: "earlier" });
  expect((await rig.cli(["status"])).stdout).toMatch(
    /killed +dead .*cut off in mid-run +evenkeel report killed\nlimited +waiting .*3m ago +quota · reset in 2h\n.*in \/projects\/site/,
  );
});

test("--watch prints timestamped changes into a pipe, and a reader that goes away is no error", async () => {
  const rig = await setUp();
  plant(rig, "t");
  const { output } = rig.start(rig.cliCommand(["status", "--watch"]));
  await until(() => output.stdout);
  plant(rig, "u", { state: "working" });
  await until(() => output.stdout.includes("working"));
  expect(output.stdout).toMatch(/^20\S+Z t state: idle.*\n20\S+Z u state: working.*\n$/);
  expect((await rig.run(["sh", "-c", '"$@" status | true', "sh", ...rig.cliCommand([])])).stderr).toBe("");
});

test("a task that is starting is working", async () => {
  const rig = await setUp();
  const slow = rig.write("slow.mjs", "export default () => new Promise((done) => setTimeout(done, 20_000));");
  rig.start(rig.cliCommand(["run", "t", "--", "pi", "-e", slow]));
  const first = await until(() => rig.status("--json").then((text) => text && JSON.parse(text)));
  expect(first).toMatchObject({ state: "working", attention: false });
  expect(first.reason).toBeUndefined();
});

test("log shows totals with no event beside them, and takes a date in local time", async () => {
  const rig = await setUp();
  const used = { ms: 1000, replies: 7, tokens: 1, cost: 0 };
  const line = { version: 1, at: Date.parse("2027-01-03T20:00Z"), event: "usage", model: "a/strong", used };
  rig.write("home/.local/state/evenkeel/tasks/t/history.jsonl", JSON.stringify(line));
  const log = async (TZ: string) => (await rig.cli(["log", "--since", "2027-01-04"], { env: { TZ } })).stdout;
  utimesSync(rig.state("tasks/t/history.jsonl"), new Date(line.at), new Date(line.at));
  expect(await log("Asia/Tokyo")).toMatch(/^MODEL.*\na\/strong +1s +7/);
  expect(await log("UTC")).toBe("Nothing has happened.\n");
});
