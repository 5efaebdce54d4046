// What a task is doing, who is told, and what the morning shows.
import { describe, expect, test } from "vitest";
import { setUpAlerts } from "../support/alerts.ts";
import {
  A,
  B,
  BAD_KEY,
  bash,
  C,
  HOSTS,
  openTui,
  type Rig,
  refusal,
  retryAfter,
  setUp,
  sleep,
  until,
} from "../support/index.ts";
import { openRpc } from "../support/rpc.ts";
import { runArgs, runRpc, runTask } from "../support/sessions.ts";

const OK = { text: "ok" };
const POLICY = "home/.config/evenkeel/policy.yml";
const ASKS =
  'export default (api) => api.on("tool_call", async (_, ctx) => { await ctx.ui.confirm("Sure?", "Really?"); });';

const stateOf = async (rig: Rig) => JSON.parse(await rig.status("--json"));

describe.each(HOSTS)("on %s", (host) => {
  test("a dialog is blocked, is told once, and is over when it is answered", async () => {
    const rig = await setUpAlerts();
    rig.script(A, [bash("true"), OK]);
    const session = await rig.rpc(host, { args: ["-e", rig.write("asks.mjs", ASKS)] });
    const run = session.prompt();
    expect(await rig.told()).toEqual(["blocked"]);
    expect(await stateOf(rig)).toMatchObject({ state: "blocked", activity: "dialog", attention: true });
    const { id } = session.events.find(({ method }) => method === "confirm");
    session.child.stdin.write(`${JSON.stringify({ type: "extension_ui_response", id, confirmed: true })}\n`);
    await run;
    expect(await rig.status()).toBe(`state: idle · model: ${A}`);
  });

  test("a slow stream and a tool that prints are progress; a hung tool is a stall, and is left running", async () => {
    const rig = await setUpAlerts({ quiet_seconds: 3 });
    const slow = { text: ["1", "2", "3", "4", "5", "6", "7", "8"], gapMs: 500 };
    rig.script(A, [
      { ...slow, ...bash("for n in 1 2 3 4 5 6 7 8; do echo $n; sleep 0.5; done") },
      bash("until [ -e go ]; do sleep 0.1; done"),
      OK,
    ]);
    const run = (await rig.rpc(host)).prompt();
    await until(() => rig.requests.length === 2);
    expect(rig.events()).toEqual([]);
    expect(await rig.told()).toEqual(["stalled"]);
    expect(await stateOf(rig)).toMatchObject({ state: "stalled", activity: "tool bash", attention: true });
    rig.write("work/go", "");
    await run;
    expect(rig.record().state).toBe("idle");
  });

  test("the launcher tells of a host that is frozen, and of one that is killed", async () => {
    const rig = await setUpAlerts({ quiet_seconds: 1 });
    // On a busy machine, its start may be a stall too.
    const inRun = () => rig.events().flatMap(({ event, activity }) => (activity === "starting" ? [] : event));
    rig.script(A, () => {
      process.kill(Number(rig.record().pid), "SIGSTOP");
      return { end: "stall" };
    });
    const session = await runRpc(rig, host);
    session.child.stdin.write(`${JSON.stringify({ type: "prompt", message: "hello" })}\n`);
    await until(() => rig.requests.length && inRun().length);
    process.kill(Number(rig.record().pid), "SIGKILL");
    await until(() => inRun().includes("dead"));
    await rig.flush();
    expect([...new Set(inRun())]).toEqual(["stalled", "dead"]);
  });

  test("a failure is told once, with the provider's words only as data", async () => {
    const rig = await setUpAlerts();
    rig.script(A, refusal(401, "Invalid key $(touch pwned)\n\x1b[2J"));
    await runTask(rig, host);
    expect(await rig.told()).toEqual(["failed"]);
    expect(rig.events()[0]).toMatchObject({ task: "t", kind: "auth", model: A });
    expect(rig.read("alerts.lines")).toMatch(/^evenkeel on \S+: t: failed: 401:? Invalid key \$\(touch pwned\)\n$/);
  });

  test("a host that rejects its launch line has failed, which is told, and can be cleared", async () => {
    const rig = await setUpAlerts();
    await runTask(rig, host);
    await rig.cli(["resume", "t", "--", "--typo", "-p", "more"]);
    expect(await rig.told()).toEqual(["failed"]);
    await rig.cli(["resume", "t", "--continue"]);
    expect(await stateOf(rig)).toMatchObject({ state: "ended", attention: false });
  });

  test("a host that is killed as it starts is told of", async () => {
    const rig = await setUpAlerts();
    await runTask(rig, host, "-e", rig.write("dies.mjs", 'process.kill(process.pid, "SIGKILL");'));
    expect([await rig.told(), rig.record().state]).toEqual([["dead"], "dead"]);
  });

  test("a policy that is spoilt in the night loses no alert, and uses up no try", async () => {
    const rig = await setUpAlerts();
    const sound = rig.read(POLICY);
    rig.script(A, (_, count) => {
      if (count > 0) return OK;
      rig.policy("alerts: [");
      process.kill(Number(rig.record().pid), "SIGKILL");
      return { end: "drop" };
    });
    await runTask(rig, host);
    expect(await rig.told()).toEqual(["dead"]);
    rig.policy(sound);
    expect((await rig.cli(["resume", "--all"])).stdout).toMatch(/^t +started/);
    await until(async () => rig.record().state === "ended" && !(await stateOf(rig)).alive);
  });

  test("a spoilt policy, and a failure under it, are told by the command from before", async () => {
    const rig = await setUpAlerts();
    const session = await rig.rpc(host);
    rig.policy("alerts: [");
    rig.script(A, BAD_KEY);
    await session.prompt();
    await until(() => rig.events().length === 2);
    expect((await rig.flush()).sort()).toEqual(["failed", "policy"]);
  });

  test("the log has the night's events and each model's totals, and no conversation", async () => {
    const rig = await setUpAlerts({}, [A, B]);
    rig.script(A, [retryAfter(100), OK]);
    rig.script(B, [bash("true"), retryAfter(200)]);
    const run = runTask(rig, host);
    await until(() => rig.record().state === "waiting");
    await rig.cli(["cooldowns", A, "--clear"]);
    await run;
    const { events, totals } = JSON.parse((await rig.cli(["log", "--since", "1h", "--json"])).stdout);
    expect(events.map(({ event }) => event).join(" ")).toMatch(/^started hop wait return finished ended$/);
    expect(totals.map(({ model, replies, tokens }) => [model, replies, tokens]).sort()).toEqual([
      [A, 1, 105],
      [B, 1, 105],
    ]);
    expect((await rig.cli(["log", "t"])).stdout).toMatch(
      /t +hop +b\/equal · rate limit: 429[\s\S]*MODEL +TIME +REPLIES/,
    );
    expect([
      rig.read("home/.local/state/evenkeel/tasks/t/history.jsonl").includes("marker"),
      await rig.flush(),
    ]).toEqual([false, []]);
  });
});

test("omp's own question and approval are blocked", async () => {
  const rig = await setUp();
  const questions = [{ id: "q", question: "Which?", options: [{ label: "One" }, { label: "Two" }] }];
  rig.script(A, [{ tool: { name: "ask", args: { questions } } }, bash("touch x"), OK]);
  const tui = await openTui(rig, "omp", { args: ["--approval-mode", "always-ask"] });
  await tui.type("hello");
  await until(() => rig.record().state === "blocked", tui.screen);
  await until(
    async () => rig.requests.length === 2 || void (await tui.key("Enter").then(() => sleep(1000))),
    tui.screen,
  );
  await until(() => rig.record().state === "blocked", tui.screen);
});

test.each([
  [{ text: ["1", "2", "3", "4", "5", "6", "7", "8", "9", "10", "11", "12"], gapMs: 500 }, []],
  [{ delayMs: 6000 }, ["stalled"]],
])("an omp subagent's output is its task's progress (%#)", async (pace, alerts) => {
  const rig = await setUpAlerts({ quiet_seconds: 3 });
  rig.configure("omp", { modelRoles: { task: C, smol: B } });
  const task = { name: "task", args: { context: "none", tasks: [{ name: "Kid", agent: "task", task: "say hi" }] } };
  // The turn ends while the subagent works in the background.
  rig.script(A, [{ tool: task }, OK]);
  const subagentTurns = [{ ...pace, ...bash("true") }];
  rig.script(C, ({ raw }) => (raw.includes("trusted coding assistant") && subagentTurns.shift()) || OK);
  expect((await rig.print("omp")).code).toBe(0);
  expect([subagentTurns, rig.events().map(({ event }) => event)]).toEqual([[], alerts]);
});

test("fifty tasks that die together send a few alerts, and `status --watch` notices them", async () => {
  const rig = await setUpAlerts();
  const record = "version=1\nstate=working\nmodel=a/strong\npid=1\npid_start=gone\nupdated=2027-01-01T00:00:00Z\n";
  for (let n = 0; n < 50; n++) rig.write(`home/.local/state/evenkeel/tasks/t${n}/live-model`, record);
  const { output } = rig.start(rig.cliCommand(["status", "--watch"]));
  await until(() => output.stdout.includes("t49"));
  await until(async () => {
    // A minute passes, for the alerts that were held back.
    if (rig.events().length >= 3) await rig.run(["rm", "-rf", rig.state("alerts/slots")]);
    return new Set(rig.events().flatMap(({ tasks }) => tasks)).size === 50;
  });
  expect(rig.events().flatMap(({ tasks }) => tasks)).toHaveLength(50);
  expect(rig.events().length).toBeLessThan(10);
});

test("an alert command that fails shows in status, and check tests it", async () => {
  const rig = await setUpAlerts({ command: ["sh", "-c", "test -e $HOME/mended || { echo no route >&2; exit 7; }"] });
  rig.script(A, BAD_KEY);
  await runTask(rig, "pi");
  await until(async () => (await rig.status()).includes("alert: sh ended with 7"));
  expect(await rig.cli(["check", "--host", "pi", "--alert"])).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("the test alert failed"),
  });
  rig.write("home/mended", "");
  expect((await rig.cli(["check", "--host", "pi", "--alert"])).code).toBe(0);
  expect(await rig.status()).not.toContain("alert:");
});

test("an alert command that hangs delays nothing, and is stopped", async () => {
  const rig = await setUpAlerts({ command: ["sleep", 100] });
  rig.script(A, BAD_KEY);
  const session = await openRpc("pi", rig.start(rig.cliCommand(runArgs("pi", "--mode", "rpc"))));
  await session.prompt();
  await session.close();
  expect(await rig.status()).not.toContain("alert:");
  await until(async () => (await rig.status()).includes("did not finish in 10 s"));
});
