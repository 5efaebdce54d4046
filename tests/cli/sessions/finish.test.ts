// A finish must be shown. Anything else is cut off, stopped, or failed with its true cause.
import { describe, expect, test } from "vitest";
import { setUpAlerts } from "../../support/alerts.ts";
import { A, BAD_KEY, bash, C, HOSTS, setUp, until } from "../../support/index.ts";
import {
  carryOn,
  inTurn,
  killsHost,
  logOf,
  promptsOf,
  resume,
  runArgs,
  runTask,
  runTimer,
  startTask,
  statusOf,
} from "../../support/sessions.ts";

const OK = { text: "ok" };
const PRICED = { models: [{ name: A, cost: { input: 1e4, output: 1e4, cacheRead: 0, cacheWrite: 0 } }] };
const SCHEMA = ["--output-schema", '{"type":"object","properties":{"a":{"type":"string"}},"required":["a"]}'];
const CUT = { text: "half a sent", stopReason: "length" };

test.each([
  ["omp", "cost_cap", [bash("true")], ["--max-cost", "0.5"], 1, 3],
  ["omp", "output_schema", [OK], SCHEMA, 4, 4],
  // The time counts omp's start, which is slow on a busy machine, and must run out inside the call.
  ["omp", "time_cap", [bash("sleep 60")], ["--max-time", "25s"], 1, 0],
  ["omp", "approval", [bash("touch x"), OK], ["--approval-mode", "always-ask"], 1, 0],
  ["omp", "output_limit", [CUT], [], 1, 0],
  ["pi", "output_limit", [CUT], [], 1, 0],
])("on %s, %s is a failure that is told and not restarted", async (host, kind, script, args, code, bareCode) => {
  const rig = await setUpAlerts({}, [A], PRICED);
  rig.script(A, script);
  expect((await runTask(rig, host, ...args)).code).toBe(code);
  expect(await statusOf(rig)).toMatchObject({ state: "failed", kind, attention: true });
  expect([await rig.told(), rig.events()[0].kind, await logOf(rig)]).toEqual([["failed"], kind, ["started", "failed"]]);
  expect((await rig.cli(["resume", "--all"])).stdout).toMatch(/^t +left/);

  rig.script(A, script);
  const bare = await rig.print(host, { load: [], args, env: { EVENKEEL_TASK: undefined } });
  expect(bare.code).toBe(bareCode);
});

test("on omp, a result that is handed in is a finish, and so is a run that goes on after a refused call", async () => {
  const rig = await setUp();
  rig.script(A, [bash("touch x"), { tool: { name: "yield", args: { data: { a: "x" } } } }]);
  expect((await runTask(rig, "omp", "--approval-mode", "always-ask", ...SCHEMA)).code).toBe(0);
  expect([(await carryOn(rig)).stderr, rig.requests.length]).toEqual([
    expect.stringContaining("no unfinished work"),
    2,
  ]);
});

test("on omp, a task that is killed while it awaits a subagent is cut off, and carried on", async () => {
  const rig = await setUp();
  rig.configure("omp", { modelRoles: { task: C, smol: C } });
  const task = { name: "task", args: { context: "none", tasks: [{ name: "Kid", agent: "task", task: "say hi" }] } };
  rig.script(A, [{ tool: task }, OK]);
  rig.script(C, ({ raw }) => (raw.includes("trusted coding assistant") ? { end: "stall" } : OK));
  const worker = startTask(rig, "omp");
  await until(() => rig.record().activity === "background work");
  expect(rig.record().state).toBe("working");
  worker.kill();
  await worker.finished;
  expect(await statusOf(rig)).toMatchObject({ state: "dead", interrupted: true });
  await runTimer(rig);
  expect([promptsOf(rig.requests.findLast(({ model }) => model === A)).at(-1), rig.record().state]).toEqual([
    "carry on",
    "ended",
  ]);
  expect(rig.requests.findLast(({ model }) => model === A).raw).toMatch(/background job.*check before you repeat it/);
});

describe.each(HOSTS)("on %s", (host) => {
  test("a task that is killed before its first request starts again, with what was piped and attached", async () => {
    const rig = await setUp();
    const diesOnce = `import { existsSync, writeFileSync } from "node:fs";
      export default (api) => api.on("before_agent_start", () => {
        if (!existsSync("died")) { writeFileSync("died", ""); process.kill(process.pid, "SIGKILL"); } });`;
    rig.write("work/notes.txt", "attached words");
    await startTask(rig, host, ["-e", rig.write("dies.mjs", diesOnce), "-p", "@notes.txt", "ONE"], "piped words")
      .finished;
    expect([await statusOf(rig), rig.requests]).toMatchObject([{ state: "dead", interrupted: true }, []]);
    await runTimer(rig);
    expect(rig.requests.map(({ raw }) => raw)).toEqual([expect.stringMatching(/piped words.*attached words.*ONE/)]);
    expect(await logOf(rig)).toEqual(["started", "dead", "retried", "started", "finished", "ended"]);
  });

  test("every prompt of the launch is sent, once", async () => {
    const rig = await setUp();
    rig.script(
      A,
      inTurn(OK, () => killsHost(rig), OK),
    );
    await startTask(rig, host, ["-p", "ONE", "TWO", "--", "-THREE"]).finished;
    await runTimer(rig);
    expect([promptsOf(rig.requests.at(-1)), rig.record().state]).toEqual([
      ["ONE", "TWO", "carry on", "-THREE"],
      "ended",
    ]);
  });

  test("an abort is no finish: a failure under -p, and neither in a session", async () => {
    const rig = await setUp();
    const aborts = rig.write(
      "aborts.mjs",
      'export default (api) => api.on("tool_call", (_, ctx) => { ctx.abort(); });',
    );
    rig.script(A, bash("sleep 5"));
    expect((await runTask(rig, host, "-e", aborts)).code).toBe(1);
    expect(await statusOf(rig)).toMatchObject({ state: "failed", kind: expect.stringMatching(/aborted|cut_short/) });

    rig.script(A, { end: "stall" });
    const asked = rig.requests.length;
    const session = await rig.rpc(host);
    const run = session.prompt();
    await until(() => rig.requests.length > asked);
    await session.send("abort");
    await run;
    await until(() => rig.record().state === "idle");
    expect([(await logOf(rig)).at(-1), (await statusOf(rig)).attention]).toEqual(["aborted", false]);
  });

  test("a launch that asks nothing, or fails in --mode json, does not exit 0", async () => {
    const rig = await setUp({ policy: { classes: { strong: [A] } } });
    expect((await rig.cli(runArgs(host, "-p"))).code).toBeGreaterThan(0);
    expect([rig.record().state, (await logOf(rig)).at(-1)]).toEqual(["failed", "failed"]);
    rig.script(A, BAD_KEY);
    expect((await runTask(rig, host, "--mode", "json")).code).toBe(1);
  });

  test("a host that hangs as it starts is stalled", async () => {
    const rig = await setUpAlerts({ quiet_seconds: 1 });
    const hangs = rig.write("hangs.mjs", "export default () => new Promise((done) => setTimeout(done, 100_000));");
    startTask(rig, host, ["-e", hangs, "-p", "go"]);
    await until(() => rig.events().length);
    expect(rig.events()[0]).toMatchObject({ event: "stalled", activity: "starting" });
  });
});

test("a stdin that is open and silent is a stall that names it, and the task begins once it ends", async () => {
  const rig = await setUpAlerts({ quiet_seconds: 1 });
  const worker = rig.start(rig.cliCommand(runArgs("pi", "-p", "go")));
  expect(await rig.told()).toEqual(["stalled"]);
  expect([await statusOf(rig), rig.requests]).toMatchObject([{ state: "stalled", activity: "stdin" }, []]);
  worker.child.stdin.end("at last ");
  expect([(await worker.finished).code, rig.requests[0].raw]).toEqual([0, expect.stringContaining("at last")]);
});

test("a Pi that an extension's timer keeps from exiting has not ended, and is told of", async () => {
  const rig = await setUpAlerts({ quiet_seconds: 3 });
  const lingers = 'export default (api) => api.on("agent_start", () => { setInterval(() => {}, 1000); });';
  const worker = startTask(rig, "pi", ["-e", rig.write("lingers.mjs", lingers), "-p", "go"]);
  await until(() => rig.events().some(({ event, activity }) => event === "stalled" && activity === "exiting"));
  expect(await statusOf(rig)).toMatchObject({ state: "stalled", alive: true });
  worker.kill();
  await worker.finished;
  await runTimer(rig);
  await until(() => rig.record().state === "ended");
  expect(rig.requests).toHaveLength(1);
});

test("on Pi, a call that is blocked and ends the run is no finish, and neither is a later launch with an empty prompt", async () => {
  const rig = await setUp();
  const blocks = 'export default (api) => api.on("tool_call", () => ({ block: true, reason: "no", terminate: true }));';
  rig.script(A, [bash("true"), OK]);
  expect([(await runTask(rig, "pi", "-e", rig.write("blocks.mjs", blocks))).code, rig.record().kind]).toEqual([
    1,
    "cut_short",
  ]);
  expect([(await carryOn(rig)).code, (await resume(rig, "/evenkeel")).code, rig.record().state]).toEqual([
    0,
    0,
    "ended",
  ]);
  expect([(await resume(rig, "")).code, rig.record().kind]).toEqual([1, "no_reply"]);
});
