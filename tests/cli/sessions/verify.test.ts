// Only a pass is a finish.
import { describe, expect, test } from "vitest";
import { identify, isAlive } from "../../../shared/state/processes.ts";
import { setUpAlerts } from "../../support/alerts.ts";
import { A, bash, HOSTS, setUp, until } from "../../support/index.ts";
import { carryOn, inTurn, killsHost, launchArgs, logOf, reportOf, runTimer, statusOf } from "../../support/sessions.ts";

const CLAIM = { text: "All tests pass." };
const CHECK = "echo run >> runs; seq 1 5000; test -e fixed";
const HANGS = "test -e fixed || { echo $$ > pid; exec sleep 100; }";

const sentBack = ({ raw }) => raw.match(/This is try \d/g)?.length ?? 0;

async function inCheck(rig) {
  await until(() => rig.exists("work/pid") && rig.read("work/pid") && rig.record().activity === "check");
  return identify(Number(rig.read("work/pid")));
}

describe.each(HOSTS)("on %s", (host) => {
  test("an agent that stops to ask gets the end of the check's output, in the same conversation", async () => {
    const rig = await setUpAlerts();
    rig.script(A, [{ text: "Shall I proceed?" }, bash("touch fixed"), CLAIM]);
    const { code } = await rig.cli([...launchArgs(host, ["--verify", CHECK]), "--api-key", "sk-on-the-line"]);
    expect([code, rig.read("work/runs"), rig.requests.length]).toEqual([0, "run\nrun\n", 3]);
    expect(rig.requests[1].raw).toMatch(/Do t\..*Shall I proceed\?.*exited with 1.*4999\\n5000/);
    expect(rig.requests[1].raw).not.toContain("\\n1000\\n");
    expect(rig.requests[1].headers.authorization).toBe("Bearer sk-on-the-line");
    expect([await statusOf(rig), await rig.flush()]).toMatchObject([{ state: "ended", verified: true }, []]);
    expect(await logOf(rig)).toEqual(["started", "check_failed", "resumed", "check_passed", "finished", "ended"]);
  });

  test("a false claim is sent back three times, across a crash, and then fails and is told", async () => {
    const rig = await setUpAlerts();
    await rig.cli(["resume", "--all"]);
    rig.script(
      A,
      inTurn(CLAIM, () => killsHost(rig), CLAIM),
    );
    await rig.cli(launchArgs(host, ["--verify", CHECK]));
    expect(await carryOn(rig)).toMatchObject({ code: 1, stderr: expect.stringContaining("sent back 3 times") });
    expect([rig.requests.map(sentBack), await rig.told()]).toEqual([[0, 1, 1, 2, 3], ["failed"]]);
    expect((await reportOf(rig)).tasks).toMatchObject([
      { outcome: "failed", kind: "verify", check: "failed", verified: false, lastWords: CLAIM.text },
    ]);
    expect((await rig.cli(["report", "t"])).stdout).toContain(
      `It worked in ${rig.path("work")}\nIts check is: ${CHECK}`,
    );

    rig.write("work/fixed", "");
    expect([(await carryOn(rig)).code, rig.requests.length, (await statusOf(rig)).verified]).toEqual([0, 5, true]);
  });
});

test("without a check, the same claim is a finish, and is not verified", async () => {
  const rig = await setUp();
  rig.script(A, CLAIM);
  expect([(await rig.cli(launchArgs("pi", []))).code, (await statusOf(rig)).verified]).toEqual([0, false]);
});

test("a check that is cut off is ended and run again, and the model is not asked", async () => {
  const rig = await setUp();
  const worker = rig.start(rig.cliCommand(launchArgs("pi", ["--verify", HANGS])));
  worker.child.stdin.end();
  const check = await inCheck(rig);
  expect([(await statusOf(rig)).state, (await carryOn(rig)).code]).toEqual(["working", 3]);
  worker.kill();
  await worker.finished;
  expect((await statusOf(rig)).state).toBe("dead");
  rig.write("work/fixed", "");
  await runTimer(rig);
  expect([isAlive(check), rig.requests.length, (await statusOf(rig)).verified]).toEqual([false, 1, true]);
});

test("a host that finishes after its launcher was killed has not finished until the check has passed", async () => {
  const rig = await setUp();
  const worker = rig.start(rig.cliCommand(launchArgs("pi", ["--verify", "true"])));
  worker.child.stdin.end();
  rig.script(A, () => worker.child.kill("SIGKILL") && CLAIM);
  await worker.finished;
  expect(await statusOf(rig)).toMatchObject({ state: "dead", verified: false });
  await runTimer(rig);
  expect([rig.requests.length, (await statusOf(rig)).verified]).toEqual([1, true]);
});

test("`stop` ends a check", async () => {
  const rig = await setUpAlerts();
  await rig.cli(launchArgs("pi", ["--verify", HANGS, "--detach"]));
  const check = await inCheck(rig);
  await rig.cli(["stop", "t"]);
  expect([isAlive(check), rig.record().state, rig.requests.length, await rig.flush()]).toEqual([
    false,
    "stopped",
    1,
    [],
  ]);
});

test("a check that outlasts its deadline is ended, and has failed", async () => {
  const rig = await setUp({ policy: { tasks: { verify_seconds: 1 } } });
  rig.script(A, [CLAIM, bash("touch fixed"), CLAIM]);
  expect((await rig.cli(launchArgs("pi", ["--verify", HANGS]))).code).toBe(0);
  expect([rig.requests[1].raw, isAlive(identify(Number(rig.read("work/pid"))))]).toEqual([
    expect.stringContaining("did not end within 1s"),
    false,
  ]);
});

test.each([
  [["--verify", "true", "--", "pi", "--mode", "rpc"], "--verify is for a headless task"],
  [["--detach", "--", "pi", "--mode", "rpc"], "--detach is for a task that needs no terminal"],
  [["--verify", " ", "--", "pi", "-p", "go"], "--verify is empty"],
])("run t %j is refused", async (args, hint) => {
  expect(await (await setUp()).cli(["run", "t", ...args])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(hint),
  });
});
