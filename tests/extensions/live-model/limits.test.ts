// Loops, and the caps on a task's money and time.
import { describe, expect, test } from "vitest";
import { setUpAlerts } from "../../support/alerts.ts";
import { A, bash, C, HOSTS, retryAfter, root, until } from "../../support/index.ts";
import { filler } from "../../support/jev.ts";
import {
  carryOn,
  inTurn,
  killsHost,
  promptsOf,
  reportOf,
  runArgs,
  runRpc,
  runTask,
  runTimer,
  statusOf,
} from "../../support/sessions.ts";

const OK = { text: "ok" };
/** Ten cents, at the lab's prices. */
const DIME = { inputTokens: 100_000 };
const step = (n: number) => ({ ...bash(`echo ${n}`), ...DIME });
const costOf = async (rig) => (await reportOf(rig)).totals.cost;

async function setUpLimits(tasks: object) {
  const rig = await setUpAlerts();
  const limit = (limits: object) =>
    rig.policy({ classes: { strong: [A] }, alerts: { command: rig.alertCommand }, tasks: limits });
  limit(tasks);
  return { ...rig, limit };
}

describe.each(HOSTS)("on %s", (host) => {
  test("by default, a task that goes round two failing commands is ended after 50 repeats, and told", async () => {
    const rig = await setUpAlerts();
    rig.script(A, (_, count) => bash(`ls missing-${count % 2}`));
    const { code, stderr } = await runTask(rig, host);
    expect([code, stderr, rig.record().kind]).toEqual([1, expect.stringContaining("in a loop"), "loop"]);
    // On a busy machine, a call that takes a second starts the count again.
    expect(rig.requests.length).toBeGreaterThanOrEqual(52);
    expect([await rig.told(), await runTimer(rig)]).toEqual([["failed"], expect.stringContaining("left")]);
    const [, ...next] = (await statusOf(rig)).next.split(" ");
    expect((await rig.cli(next)).stdout).toContain('what to do instead, run `evenkeel resume t -- -p "…"`');
  });

  test("a poll that waits between its tries is no loop", async () => {
    const rig = await setUpLimits({ max_repeats: 3 });
    rig.script(A, (_, count) => (count < 9 ? bash(count % 3 === 2 ? "sleep 1.1" : "ls") : OK));
    expect([(await runTask(rig, host)).code, rig.requests.length]).toEqual([0, 10]);
  });

  test("max_usd holds across a kill, and raising it lets the task go on", async () => {
    const rig = await setUpLimits({ max_usd: 0.45 });
    await rig.cli(["resume", "--all"]);
    rig.script(
      A,
      inTurn(step(0), step(1), () => killsHost(rig), step(2), step(3), step(4), { ...OK, ...DIME }),
    );
    await runTask(rig, host);
    await runTimer(rig);
    expect([rig.requests.length, await rig.told(), rig.record().kind]).toEqual([6, ["failed"], "max_usd"]);
    expect(await carryOn(rig)).toMatchObject({ code: 3, stderr: expect.stringContaining("tasks.max_usd is 0.45") });

    // The last answer passes the new cap, and is a finish all the same.
    rig.limit({ max_usd: 0.55 });
    expect([(await carryOn(rig)).code, rig.requests.length, await costOf(rig)]).toEqual([0, 7, expect.closeTo(0.6, 2)]);
    expect(JSON.parse((await rig.cli(["log", "--json"])).stdout).totals).toMatchObject([
      { model: A, replies: 6, cost: expect.closeTo(0.6, 2) },
    ]);
  });

  test("a launch's next prompt is not sent once the cap is reached", async () => {
    const rig = await setUpLimits({ max_usd: 0.05 });
    rig.script(A, { ...OK, ...DIME });
    const { code } = await rig.cli(runArgs(host, "-p", "one", "two"));
    expect([code, rig.requests.length, rig.record().kind]).toEqual([1, 1, "max_usd"]);
    rig.limit({});
    expect([(await carryOn(rig)).code, promptsOf(rig.requests.at(-1))]).toEqual([0, expect.arrayContaining(["two"])]);
  });

  test("a summary counts, and at the cap an open session stays open and sends nothing", async () => {
    const rig = await setUpLimits({ max_usd: 0.05 });
    rig.configure(host, { compaction: { keepRecentTokens: 10, methodOrder: ["soft"] } });
    const isSummary = ({ body }) => !body.tools || body.tool_choice === "none";
    rig.script(A, (request) => (isSummary(request) ? { text: "a summary", ...DIME } : { text: filler("reply") }));
    const session = await runRpc(rig, host);
    for (const prompt of ["first", "second"]) await session.prompt(filler(prompt));
    await session.send("compact");
    const sent = rig.requests.length;
    await session.send("prompt", { message: "third" });
    await until(() => rig.record().kind === "max_usd", session.notices);
    expect([await rig.told(), rig.requests.length, (await statusOf(rig)).alive]).toEqual([["failed"], sent, true]);
    expect(await costOf(rig)).toBeCloseTo(0.1 * rig.requests.filter(isSummary).length, 1);
  });

  test("max_hours ends a task inside a tool call, and does not count its wait", async () => {
    const rig = await setUpLimits({});
    rig.script(A, [retryAfter(4), bash("touch began; sleep 100")]);
    const run = runTask(rig, host);
    await until(() => rig.exists("work/began"), undefined, 60_000);
    const [{ ms }] = (await reportOf(rig)).tasks;
    const { launchedAt } = JSON.parse(rig.read("home/.local/state/evenkeel/tasks/t/state.json"));
    expect(Date.now() - launchedAt - ms).toBeGreaterThan(3500);
    rig.limit({ max_hours: ms / 3_600_000 });
    expect([(await run).code, rig.record().kind, rig.requests.length, await rig.told()]).toEqual([
      1,
      "max_hours",
      2,
      ["failed"],
    ]);
  });
});

test("the count of repeats is exact, and 0 turns it off", async () => {
  for (const [max_repeats, code, requests] of [
    [3, 1, 4],
    [0, 0, 9],
  ]) {
    const rig = await setUpLimits({ max_repeats });
    rig.script(A, (_, count) => (count < 8 ? bash("false") : OK));
    expect([(await runTask(rig, "pi")).code, rig.requests.length]).toEqual([code, requests]);
  }
});

describe("a subagent", () => {
  const kidOfOmp = { name: "task", args: { context: "none", tasks: [{ name: "Kid", agent: "task", task: "say hi" }] } };
  const kidOfPi = { name: "subagent", args: { agent: "kid", task: "say hi" } };
  const example = root("node_modules/@earendil-works/pi-coding-agent/examples/extensions/subagent/index.ts");

  /** omp also asks the subagent's model how hard the work is. */
  const isTurn = ({ body }) => body.tools?.some((tool) => tool.function.name === "bash");

  async function runParent(rig, host, isInstalled: boolean) {
    rig.configure("omp", { modelRoles: { task: C, smol: A }, async: { enabled: false } });
    if (isInstalled) rig.configure("pi", { packages: [root()] });
    rig.write("home/.pi/agent/agents/kid.md", `---\nname: kid\ndescription: Helps\nmodel: ${C}\n---\n`);
    const calls = [{ tool: host === "omp" ? kidOfOmp : kidOfPi }];
    rig.script(A, (request) => (isTurn(request) && calls.shift()) || OK);
    return runTask(rig, host, ...(host === "pi" ? ["-e", example] : []));
  }

  test.each([
    ["omp", false, 3],
    ["pi", true, 3],
    // It is heard of only through its parent, by when its next request may be in flight.
    ["pi", false, 4],
  ])("of %s (installed: %s) is stopped by max_usd", async (host, isInstalled, most) => {
    const rig = await setUpLimits({ max_usd: 0.25 });
    let turns = 0;
    rig.script(C, (request) => (isTurn(request) ? { ...step(turns++), delayMs: 500 } : OK));
    expect([(await runParent(rig, host, isInstalled)).code, rig.record().kind]).toEqual([1, "max_usd"]);
    expect(turns).toBeLessThanOrEqual(most);
    expect(await costOf(rig)).toBeCloseTo(0.3, 1);
  });

  test.each(HOSTS)("of %s that loops ends its task", async (host) => {
    const rig = await setUpLimits({ max_repeats: 3 });
    rig.script(C, (request) => (isTurn(request) ? bash("false") : OK));
    expect([(await runParent(rig, host, true)).code, rig.record().kind]).toEqual([1, "loop"]);
  });
});
