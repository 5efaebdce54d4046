import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import {
  A,
  B,
  BAD_KEY,
  bash,
  C,
  HOSTS,
  type HostName,
  type Rig,
  retryAfter,
  setUp,
  until,
  W,
} from "../../support/index.ts";
import { openRpc } from "../../support/rpc.ts";
import { logOf, pointerOf, resume, runArgs, runRpc, runTask, statusOf } from "../../support/sessions.ts";

const STATE = "home/.local/state/evenkeel/tasks/t/state.json";
const OPEN = { omp: "--resume", pi: "--session" };

/** Gives a task that is inside its second tool call. */
async function startMidRun(rig: Rig, host: HostName, ...args: string[]) {
  rig.script(A, [bash("echo once >> log"), bash("touch running; sleep 20"), { text: "finished" }]);
  const worker = rig.start(rig.cliCommand(runArgs(host, ...args, "-p", "the marker")));
  worker.child.stdin.end();
  await until(() => rig.exists("work/running") && readFileSync(pointerOf(rig).file, "utf8").includes("sleep 20"));
  return worker;
}

async function killInMidRun(rig: Rig, host: HostName, ...args: string[]) {
  (await startMidRun(rig, host, ...args)).kill();
  await until(async () => (await statusOf(rig)).state === "dead");
}

describe.each(HOSTS)("on %s", (host) => {
  test("a task stays cut off through an idle resume, and --continue carries the work on once, as it was launched", async () => {
    const rig = await setUp();
    await killInMidRun(rig, host, "--append-system-prompt", "Mind the gap.", "--mode", "json");
    await rig.cli(["resume", "t", "--", "--mode", "rpc"]);
    expect(await statusOf(rig)).toMatchObject({ state: "dead", interrupted: true, attention: true });

    expect((await rig.cli(["resume", "t", "--continue"])).stdout).toContain('"type":"agent_end"');
    expect(rig.requests.at(-1).raw).toMatch(/Mind the gap.*the marker.*outcome is unknown.*sleep 20/s);
    expect(await rig.cli(["resume", "t", "--continue"])).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("no unfinished work"),
    });
    expect([rig.requests.length, rig.read("work/log"), (await statusOf(rig)).attention]).toEqual([3, "once\n", false]);
  });

  test("a tool that SIGTERM cut short has an unknown outcome", async () => {
    const rig = await setUp();
    const worker = await startMidRun(rig, host);
    worker.child.kill("SIGTERM");
    await worker.finished;
    expect((await rig.cli(["resume", "t", "--continue"])).stdout).toBe("finished\n");
    expect(rig.requests.at(-1).raw).toMatch(/outcome is unknown[^-]*- bash \S+touch running; sleep 20/);
  });

  test("a tool that failed by itself has no unknown outcome, whatever it printed", async () => {
    const rig = await setUp();
    rig.script(A, [bash("echo cancelled 0, transaction is aborted; false"), { end: "stall" }, { text: "finished" }]);
    const worker = rig.start(rig.cliCommand(runArgs(host, "-p", "the marker")));
    worker.child.stdin.end();
    await until(() => rig.requests.length === 2 && readFileSync(pointerOf(rig).file, "utf8").includes("toolResult"));
    worker.kill();
    await worker.finished;
    await rig.cli(["resume", "t", "--continue"]);
    expect(rig.requests[2].raw).not.toContain("outcome is unknown");
  });

  test("a turn that an extension began is carried on", async () => {
    const rig = await setUp();
    const nudge = `export default (api) => api.registerCommand("nudge", { handler: async () =>
      api.sendMessage({ customType: "nudge", content: "One more thing.", display: true }, { triggerTurn: true }) });`;
    rig.script(A, [{ text: "one" }, { end: "stall" }, { text: "two" }]);
    const line = runArgs(host, "-e", rig.write("nudge.mjs", nudge), "--mode", "rpc");
    const session = await openRpc(host, rig.start(rig.cliCommand(line)));
    await session.prompt();
    await session.send("prompt", { message: "/nudge" });
    await until(() => rig.requests.length === 2 && readFileSync(pointerOf(rig).file, "utf8").includes("One more"));
    session.kill();
    await session.finished;
    await (await openRpc(host, rig.start(rig.cliCommand(["resume", "t", "--continue"])))).settled();
    expect(rig.requests[2].raw).toMatch(/One more thing.*Carry on/s);
  });

  test("a look at a failed task leaves it in need, and `resume --all` still carries it on", async () => {
    const rig = await setUp({ policy: { classes: { strong: [A] }, fallback: { max_wait_seconds: 0 } } });
    rig.script(A, [retryAfter(1), { text: "finished" }]);
    await runTask(rig, host);
    await rig.cli(["resume", "t", "--", "--mode", "rpc"]);
    expect(await statusOf(rig)).toMatchObject({ state: "failed", kind: "rate_limit", attention: true });
    await until(async () => (await rig.cli(["resume", "--all"])).stdout.includes("started"));
    await until(async () => rig.requests.length === 2 && !(await statusOf(rig)).alive);
    expect(await statusOf(rig)).toMatchObject({ state: "ended", attention: false });
  });

  test("a look at a task that waiting cannot mend does not set the timer on it", async () => {
    const rig = await setUp({ policy: { classes: { strong: [A] } } });
    rig.script(A, BAD_KEY);
    await runTask(rig, host);
    await rig.cli(["resume", "t", "--", "--mode", "rpc"]);
    expect((await rig.cli(["resume", "--all"])).stdout).toMatch(/^t +left +waiting will not mend/);
  });

  test("a host that does not start for the timer is tried again", async () => {
    const rig = await setUp();
    await killInMidRun(rig, host);
    writeFileSync(rig.path("bin", host), "#!/bin/sh\nexit 1\n");
    await rig.cli(["resume", "--all"]);
    await until(async () => rig.record().state === "failed" && !(await statusOf(rig)).alive);
    expect((await rig.cli(["resume", "--all"])).stdout).toMatch(/^t +waiting +until/);
  });

  test("two of `resume --all` at once start it once, and keep its output", async () => {
    const rig = await setUp();
    await killInMidRun(rig, host);
    await Promise.all([1, 2].map(() => rig.cli(["resume", "--all"])));
    await until(
      () =>
        rig.record().state === "ended" &&
        rig.read("home/.local/state/evenkeel/tasks/t/output.log").includes("finished"),
    );
    expect([(await rig.cli(["resume", "--all"])).stdout, rig.requests.length]).toEqual([
      "No task needs resuming.\n",
      3,
    ]);
  });

  test("a failed session that is still open is woken in place after its reset", async () => {
    const rig = await setUp({ policy: { classes: { strong: [A] }, fallback: { max_wait_seconds: 0 } } });
    rig.script(A, [retryAfter(4), { text: "woken" }]);
    await (await runRpc(rig, host)).prompt();
    expect((await rig.cli(["resume", "--all"])).stdout).toMatch(/^t +waiting +until/);
    await until(async () => (await rig.cli(["resume", "--all"])).stdout.includes("woken"));
    await until(() => rig.requests.length === 2 && rig.record().state === "idle");
  });

  test("it goes on with the model that the user last chose, and an rpc task is left for its client", async () => {
    const rig = await setUp();
    rig.script(C, [{ text: "one" }, { end: "stall" }, { text: "went on" }]);
    const session = await runRpc(rig, host);
    await session.choose(C);
    await session.prompt();
    await session.send("prompt", { message: "more" });
    await until(() => rig.requests.length === 2);
    session.kill();
    await session.finished;
    expect((await rig.cli(["resume", "--all"])).stdout).toContain(
      "it needs an rpc client: evenkeel resume t --continue",
    );
    await (await openRpc(host, rig.start(rig.cliCommand(["resume", "t", "--continue"])))).settled();
    expect(rig.asked()).toEqual([C, C, C]);
  });

  test("a task that had finished when it was killed needs nobody", async () => {
    const rig = await setUp();
    const session = await runRpc(rig, host);
    await session.prompt();
    await until(() => rig.record().state === "idle");
    session.kill();
    await session.finished;
    expect(await rig.cli(["status", "t", "--check"])).toMatchObject({
      code: 0,
      stdout: `state: dead · model: ${A} · was: idle\n`,
    });
  });

  test("an extension's options are kept, and a key is named and stops an unattended resume", async () => {
    const rig = await setUp();
    const gate = `export default (api) => { api.registerFlag("forbid", { type: "string" });
      api.on("tool_call", ({ input }) => input.command.includes(api.getFlag("forbid")) ? { block: true, reason: "no" } : undefined); };`;
    rig.write("work/gate.mjs", gate);
    await killInMidRun(rig, host, "-e", "gate.mjs", "--forbid", "danger", "--api-key", "hush-hush");
    expect(await rig.cli(["resume", "t", "--continue"])).toMatchObject({
      code: 3,
      stderr: expect.stringContaining("--api-key"),
    });
    expect((await rig.cli(["resume", "--all"])).stdout).toMatch(/left +--api-key could not be kept/);
    rig.script(A, [bash("touch danger"), { text: "done" }]);
    expect(await resume(rig)).toMatchObject({
      code: 0,
      stderr: expect.stringContaining("--api-key holds a credential"),
    });
    expect(rig.exists("work/danger")).toBe(false);
  });

  test("a host that opens a task's file is that task, with its model and policy, and a second one sends nothing", async () => {
    const rig = await setUp({ policy: { classes: { strong: [A, W] } } });
    const env = { EVENKEEL_POLICY: rig.write("own.yml", { classes: { strong: [A, B] } }) };
    await rig.cli(runArgs(host, "--no-skills", "-p", "the marker"), { env });
    const byHand = { model: null, args: [OPEN[host], pointerOf(rig).file], env: { EVENKEEL_TASK: undefined } };
    rig.script(A, retryAfter(60));
    const session = await rig.rpc(host, byHand);
    await session.prompt();
    expect(await statusOf(rig)).toMatchObject({ state: "idle", pid: session.child.pid, recorded: A });
    expect(rig.read("home/.local/state/evenkeel/launches/t/launch.json")).toContain("--no-skills");
    expect(await resume(rig)).toMatchObject({ code: 3, stderr: expect.not.stringContaining("adopt") });
    expect(await rig.print(host, byHand)).toMatchObject({
      code: 3,
      stderr: expect.stringContaining("belongs to task t"),
    });
    const other = await rig.rpc(host, { env: { EVENKEEL_TASK: undefined } });
    expect((await other.send("switch_session", { sessionPath: pointerOf(rig).file })).data.cancelled).toBe(true);
    expect(rig.asked()).toEqual([A, A, B]);
  });

  test("the NULs of a power cut lose nothing, on the first resume or the second", async () => {
    const rig = await setUp();
    await runTask(rig, host);
    appendFileSync(pointerOf(rig).file, Buffer.alloc(700));
    expect([(await resume(rig, "second")).code, (await resume(rig, "third")).code]).toEqual([0, 0]);
    expect(rig.requests[2].raw).toMatch(/the marker.*second.*third/);
  });
});

test.each([
  ["another container", (start: string) => start.replace(/@\d+$/, "@1"), "unknown"],
  ["another machine", () => "0badb007-1@elsewhere@1", "unknown"],
  ["this machine before a reboot", (start: string) => start.replace(/^\w+/, "0badb007").replace(/@\d+$/, "@1"), "dead"],
])("an owner in %s", async (_, move, state) => {
  const rig = await setUp();
  await killInMidRun(rig, "pi");
  rig.write(STATE, rig.read(STATE).replace(/(?<="start": ")[^"]*/, move));
  expect((await statusOf(rig)).state).toBe(state);
  if (state === "dead") return;
  const refused = { code: 3, stderr: expect.stringContaining("--assume-dead") };
  expect([await resume(rig), await rig.cli(["retire", "t", "--force"])]).toMatchObject([refused, refused]);
  expect((await rig.cli(["resume", "t", "--continue", "--assume-dead"])).stdout).toBe("finished\n");
});

test("omp's reminder of open todos is unfinished work", async () => {
  const rig = await setUp();
  const todo = { name: "todo", args: { op: "init", list: [{ phase: "Work", items: ["Do it"] }] } };
  rig.script(A, [{ tool: todo }, { text: "That will do." }, { end: "stall" }, { text: "finished" }]);
  // Under -p, omp gives no reminder.
  const worker = await runRpc(rig, "omp", "--no-title");
  await worker.send("prompt", { message: "the marker" });
  await until(() => rig.requests.length === 3 && readFileSync(pointerOf(rig).file, "utf8").includes("Reminder 1/"));
  worker.kill();
  await worker.finished;
  rig.start(rig.cliCommand(["resume", "t", "--continue"]));
  expect((await until(() => rig.requests[3])).raw).toContain("Carry on");
});

test("omp's hook and approval hold across a resume", async () => {
  const rig = await setUp();
  const hook = `export default (api) => api.on("tool_call", ({ input }) =>
    input.command.includes("danger") ? { block: true, reason: "no" } : undefined);`;
  rig.configure("omp", { tools: { approvalMode: "always-ask" } });
  await killInMidRun(rig, "omp", "--hook", rig.write("hook.mjs", hook), "--auto-approve");
  rig.script(A, [bash("touch danger"), bash("touch safe"), { text: "finished" }]);
  expect((await rig.cli(["resume", "t", "--continue"])).stdout).toBe("finished\n");
  expect([rig.exists("work/danger"), rig.exists("work/safe")]).toEqual([false, true]);
});

test("omp's time limit holds across a resume", async () => {
  const rig = await setUp();
  await runTask(rig, "omp");
  // The limit counts omp's start, so nothing here may depend on how far a run gets within it.
  rig.script(A, { end: "stall" });
  await rig.cli(["resume", "t", "--", "--max-time", "6s", "-p", "more"]);
  expect((await rig.cli(["resume", "t", "--continue"], { deadlineMs: 50_000 })).signal).toBeNull();
  const failures = (await logOf(rig)).filter((event) => event === "failed");
  expect([failures.length, rig.record().kind]).toEqual([2, "time_cap"]);
});
