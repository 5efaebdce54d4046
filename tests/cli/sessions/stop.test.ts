// Stop means stop.
import { describe, expect, test } from "vitest";
import { identify, isAlive } from "../../../shared/state/processes.ts";
import { setUpAlerts } from "../../support/alerts.ts";
import { A, bash, HOSTS, openTerminal, setUp, until } from "../../support/index.ts";
import { setUpPanel } from "../../support/panel.ts";
import {
  carryOn,
  inTurn,
  killsHost,
  promptsOf,
  runArgs,
  runRpc,
  runTask,
  runTimer,
  startTask,
  statusOf,
} from "../../support/sessions.ts";

const OK = { text: "ok" };
const LONG = bash("sh -c 'echo $$ > pid; exec sleep 100'");

async function inLongCall(rig) {
  await until(() => rig.exists("work/pid") && rig.read("work/pid") && rig.record().activity === "tool bash");
  return identify(Number(rig.read("work/pid")));
}

async function expectStopped(rig, requests: number) {
  await until(async () => !(await statusOf(rig)).alive);
  expect(await statusOf(rig)).toMatchObject({ state: "stopped", attention: false, interrupted: false });
  expect([await runTimer(rig), await rig.flush(), rig.requests.length]).toEqual([
    "No task needs resuming.\n",
    [],
    requests,
  ]);
}

describe.each(HOSTS)("on %s", (host) => {
  test("`stop` ends a task and its command, and only `resume` carries it on", async () => {
    const rig = await setUpAlerts();
    rig.script(A, [LONG, OK]);
    const worker = startTask(rig, host);
    const command = await inLongCall(rig);
    expect((await rig.cli(["stop", "t"])).code).toBe(0);
    expect([(await worker.finished).code, isAlive(command)]).toEqual([143, false]);
    await expectStopped(rig, 1);
    expect([(await carryOn(rig)).code, rig.record().state]).toEqual([0, "ended"]);
    expect([(await rig.cli(["stop", "t"])).stdout, rig.record().state]).toEqual(["t has no work to stop.\n", "ended"]);
  });

  test("Ctrl-C in a terminal stops it, command and all", async () => {
    const rig = await setUpAlerts();
    rig.script(A, [LONG, OK]);
    const terminal = await openTerminal(rig, rig.cliCommand(runArgs(host, "-p", "go")));
    const command = await inLongCall(rig);
    await terminal.key("C-c");
    await expectStopped(rig, 1);
    await until(() => !isAlive(command));
  });

  test.each(["SIGINT", "SIGTERM"])(
    "after %s, the launch's next prompt waits for a resume, however slow the exit",
    async (signal) => {
      const rig = await setUp();
      const slow =
        'export default (api) => api.on("session_shutdown", () => new Promise((done) => setTimeout(done, 1500)));';
      rig.script(A, [LONG, OK]);
      const worker = startTask(rig, host, ["-e", rig.write("slow.mjs", slow), "-p", "one", "two"]);
      await inLongCall(rig);
      process.kill(Number(rig.record().pid), signal);
      await worker.finished;
      expect([rig.requests.length, rig.record().state]).toEqual([1, signal === "SIGINT" ? "stopped" : "dead"]);
      expect([(await carryOn(rig)).code, promptsOf(rig.requests.at(-1))]).toEqual([0, expect.arrayContaining(["two"])]);
    },
  );

  test("`stop --all` ends a frozen session", async () => {
    const rig = await setUpAlerts();
    rig.script(A, { end: "stall" });
    await (await runRpc(rig, host)).send("prompt", { message: "go" });
    await until(() => rig.requests.length);
    process.kill(Number(rig.record().pid), "SIGSTOP");
    expect((await rig.cli(["stop", "--all"])).stdout).toContain("Stopped t.");
    await expectStopped(rig, 1);
  });

  test("SIGHUP is a shutdown, and the timer carries the task on", async () => {
    const rig = await setUp();
    rig.script(A, [{ end: "stall" }, OK]);
    const worker = startTask(rig, host);
    await until(() => rig.requests.length);
    worker.child.kill("SIGHUP");
    await worker.finished;
    expect([(await statusOf(rig)).state, await runTimer(rig), rig.record().state]).toEqual([
      "dead",
      expect.stringContaining("started"),
      "ended",
    ]);
  });
});

test("a task that was cut off, retired and restored is stopped, and keeps its launch", async () => {
  const rig = await setUpAlerts();
  await rig.cli(["resume", "--all"]);
  rig.script(
    A,
    inTurn(() => killsHost(rig), OK),
  );
  await runTask(rig, "pi", "--append-system-prompt", "Never push.");
  await rig.cli(["retire", "t", "--force"]);
  await rig.cli(["retire", "--restore", "t"]);
  await expectStopped(rig, 1);
  expect([(await carryOn(rig)).code, rig.requests[1].raw.includes("Never push.")]).toEqual([0, true]);
});

test("a cancelled panel member stays its panel's", async () => {
  const rig = await setUpPanel();
  const member = "panel-p-analyst_a";
  rig.script(A, { end: "stall" });
  await rig.panel("start", "--detach");
  await until(() => rig.asked().includes(A));
  await rig.cli(["panel", "cancel", "p"]);
  expect(await statusOf(rig, member)).toMatchObject({
    state: "stopped",
    attention: false,
    next: "evenkeel panel status p",
  });
  expect(await rig.cli(["resume", member, "--continue"])).toMatchObject({
    code: 3,
    stderr: expect.stringContaining("panel advance p"),
  });
});

test("a SIGINT to the launcher alone ends its host too", async () => {
  const rig = await setUpAlerts();
  rig.script(A, [LONG, OK]);
  await openTerminal(rig, rig.cliCommand(runArgs("pi", "-p", "go")));
  await inLongCall(rig);
  const launcher = (await rig.run(["ps", "-o", "ppid=", "-p", rig.record().pid])).stdout;
  process.kill(Number(launcher), "SIGINT");
  await expectStopped(rig, 1);
});
