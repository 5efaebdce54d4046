// The morning: `report`, the totals, and tables on a real terminal.
import { statSync, utimesSync } from "node:fs";
import { expect, test } from "vitest";
import { formatRecord } from "../../shared/state/record.ts";
import { A, bash, HOSTS, openTerminal, root, setUp, snapshot, until } from "../support/index.ts";
import { FINISH, failure, historyOf, plantTask } from "../support/planted.ts";
import { reportOf, runTask, startTask, statusOf } from "../support/sessions.ts";

const STATE = "home/.local/state/evenkeel";
const MODEL = "anthropic/claude-sonnet-5";
const LONG_ERROR = "401: The key that this organisation gave for the project has been withdrawn by its administrator";

test.each(HOSTS)(
  "on %s, the last words come from the session, stay text, and outlast `retire` only as a total",
  async (host) => {
    const rig = await setUp();
    rig.script(A, { text: "\x1b[2J\x1b]0;owned\x07I looked around.\nShall I proceed?", inputTokens: 100_000 });
    await runTask(rig, host);
    expect((await rig.cli(["report"])).stdout).toMatch(
      /\nt +ended +- +\d+s +\$0\.10 +\$0\.00 +"I looked around\. Shall I proceed\?"\n\nTotal: \d+s and \$0\.10 for 1 ended/,
    );
    const holders = Object.entries(snapshot(rig.state())).filter(([, text]) =>
      Buffer.from(text, "base64").includes("proceed"),
    );
    expect(holders.map(([path]) => path)).toEqual([expect.stringMatching(/sessions.*jsonl$/)]);

    const [, ...next] = (await statusOf(rig)).next.split(" ");
    expect(await rig.cli(next)).toMatchObject({ code: 0, stdout: expect.stringContaining("Its work has not landed") });
    await rig.cli(["retire", "t", "--force"]);
    expect(await reportOf(rig)).toMatchObject({ tasks: [], totals: { retired: 1, cost: expect.closeTo(0.1, 2) } });
    expect((await rig.cli(["log"])).stdout).toMatch(/a\/strong .* \$0\.10/);
  },
);

test.each(HOSTS)("asking %s about its models, as `check` does, leaves no session behind", async (host) => {
  const rig = await setUp();
  const args = ["-e", root("cli/policy/describe-models.mjs"), "--no-session", "--mode", "rpc"];
  expect((await rig.run(rig.command(host, { args }))).stdout).toContain("evenkeel-model");
  expect((await rig.cli(["status", "--json"])).stdout.trim()).toBe("[]");
});

test("a hung tool is named, and its NEXT ends it", async () => {
  const rig = await setUp({ policy: { alerts: { quiet_seconds: 2 } } });
  rig.script(A, bash("sleep 100"));
  startTask(rig, "pi");
  await until(async () => (await rig.cli(["status"])).stdout.match(/stalled.*bash: sleep 100 +evenkeel stop t/));
});

test("--since leaves out what was over before then, but not what needs a person", async () => {
  const rig = await setUp();
  for (const [task, events] of Object.entries({ old: FINISH, bad: failure("401") })) plantTask(rig, task, { events });
  const tomorrow = new Date(Date.now() + 86_400_000).toISOString();
  const tasksOf = async (since: string) => (await reportOf(rig, "--since", since)).tasks.map(({ task }) => task);
  expect([await tasksOf("12h"), await tasksOf(tomorrow)]).toEqual([["bad", "old"], ["bad"]]);
});

test.each([80, 140])("every table fits %i columns, and breaks no word", async (columns) => {
  const rig = await setUp();
  const history = historyOf(4, Date.now() - 600_000);
  plantTask(rig, "migrate-the-billing-service", { events: failure(LONG_ERROR), model: MODEL, history });
  plantTask(rig, "docs", {
    events: FINISH,
    model: MODEL,
    content: `完了しました 🎉 ${"Everything is finished. ".repeat(30)}`,
  });
  plantTask(rig, "x".repeat(100), { model: MODEL });
  const cooldown = {
    version: 1,
    model: MODEL,
    kind: "quota",
    at: Date.now(),
    until: Date.now() + 3.6e6,
    stated: true,
    repeats: 0,
  };
  rig.write(`${STATE}/cooldowns/${encodeURIComponent(MODEL)}.json`, { ...cooldown, reason: LONG_ERROR });
  const script =
    'read go; for command in status report log cooldowns --help; do "$@" $command; done; echo over; sleep 100';
  const terminal = await openTerminal(rig, ["sh", "-c", script, "sh", ...rig.cliCommand([])]);
  await terminal.resize(columns, 150);
  await terminal.key("Enter");
  await terminal.shows("over\n");
  const screen = await terminal.screen();
  expect(await terminal.screen("-J"), "no line was wrapped by the terminal").toBe(screen);
  expect(screen.match(/withdrawn/g)).toHaveLength(3);
  expect(screen).toContain("evenkeel resume migrate-the-billing-service --continue");
});

test("--watch keeps the urgent tasks in view when there are more tasks than rows", async () => {
  const rig = await setUp();
  for (let n = 0; n < 40; n++) plantTask(rig, `fine-${n}`, { events: FINISH, model: MODEL });
  for (const task of ["x", "y", "z"]) plantTask(rig, task, { events: failure(LONG_ERROR), model: MODEL });
  const terminal = await openTerminal(rig, rig.cliCommand(["status", "--watch"]));
  await terminal.resize(80, 20);
  await until(
    async () =>
      /^TASK.*\nx +failed.*\ny +failed.*resume z --continue.*and \d+ more\n$/s.test(
        (await terminal.screen()).replace(/\n+$/, "\n"),
      ),
    terminal.screen,
  );
});

test("`log` and `report` of 1,000 tasks with 90 MB of history are whole and in order, in under 200 MB", async () => {
  const rig = await setUp();
  for (let n = 0; n < 1000; n++)
    plantTask(rig, `task-${n}`, { events: FINISH, history: historyOf(700, 1.79e12 + n * 59) });
  expect(statSync(rig.state("tasks/task-0/history.jsonl")).size).toBeGreaterThan(90_000);
  const peak = rig.write("peak.cjs", 'process.on("exit", () => console.error(process.resourceUsage().maxRSS));');
  const measured = async (...args: string[]) => {
    const { stdout, stderr } = await rig.cli(args, { env: { NODE_OPTIONS: `--require ${peak}` } });
    expect(Number(stderr) / 1024, args.join(" ")).toBeLessThan(200);
    return stdout;
  };
  const times = JSON.parse(await measured("log", "--json")).events.map(({ at }) => at);
  expect([times.length, times.every((at, n) => n === 0 || at >= times[n - 1])]).toEqual([350_000, true]);
  expect((await measured("log")).slice(-100)).toContain("$3500.00");
  expect((await measured("report")).slice(-100)).toContain("$3500.00 for 1000 ended");
});

test("a full output.log is cut to its end, and a session with no name is forgotten a week after its death", async () => {
  const rig = await setUp();
  const dead = { pid: process.pid, start: "earlier" };
  for (const [name, days, cwd] of [
    ["old", 8, "/"],
    ["recent", 6, "/"],
    ["named", 8, undefined],
  ]) {
    const at = new Date(Date.now() - days * 86_400_000);
    utimesSync(rig.write(`${STATE}/tasks/${name}/live-model`, formatRecord({ state: "idle", cwd }, dead, +at)), at, at);
  }
  rig.write(`${STATE}/tasks/t/output.log`, `${"x".repeat(5 << 20)}the end`);
  await rig.cli(["run", "t", "--detach", "--", "pi", "--model", A, "-p", "go"]);
  await until(() => !rig.exists(`${STATE}/tasks/old`));
  expect([rig.exists(`${STATE}/tasks/recent`), rig.exists(`${STATE}/tasks/named`)]).toEqual([true, true]);
  expect([
    rig.read(`${STATE}/tasks/t/output.log`).length < 1000,
    rig.read(`${STATE}/tasks/t/output.1.log`).slice(-7),
  ]).toEqual([true, "the end"]);
});

test("the advice of a `retire --restore` that meets a newer task brings back the one that was meant", async () => {
  const rig = await setUp();
  plantTask(rig, "t", { events: FINISH, content: "older" });
  await rig.cli(["retire", "t", "--force"]);
  plantTask(rig, "t", { events: FINISH, content: "newer" });
  const { stderr } = await rig.cli(["retire", "--restore", "t"]);
  for (const [, command] of stderr.matchAll(/`evenkeel (.*?)`/g)) await rig.cli([...command.split(" "), "--force"]);
  expect((await reportOf(rig)).tasks).toMatchObject([{ lastWords: "older" }]);
});
