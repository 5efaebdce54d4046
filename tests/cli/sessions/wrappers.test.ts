// A host that follows a wrapper.
import { describe, expect, test } from "vitest";
import { killStragglers, processesWithHome } from "../../../cli/lab/stragglers.ts";
import { readText } from "../../../shared/state/read.ts";
import { setUpAlerts } from "../../support/alerts.ts";
import { A, BAD_KEY, bash, HOSTS, setUp, snapshot, until } from "../../support/index.ts";
import { sandbox } from "../../support/sandbox.ts";
import { carryOn, inTurn, killsHost, launchArgs, runTimer, statusOf } from "../../support/sessions.ts";

const OK = { text: "ok" };
const STALL = { end: "stall" };

function start(rig, args: string[]) {
  const worker = rig.start(rig.cliCommand(args));
  worker.child.stdin.end();
  return worker;
}

const processesNamed = (rig, name: RegExp) =>
  processesWithHome(rig.path("home")).filter((pid) => name.test(readText(`/proc/${pid}/cmdline`) ?? ""));

describe.each(HOSTS)("on %s, in a sandbox with its own process ids", (host) => {
  test("status, one writer, signals and `stop` work, and every restart and the check go through it", async () => {
    const rig = await setUpAlerts();
    const kept = Object.entries(rig.env).flatMap(([name, value]) => ["--setenv", name, value]);
    const wrapper = [...sandbox(rig, rig.state("tasks/t")), "--clearenv", ...kept];
    rig.script(A, [STALL, bash("hostname > seen; exec sleep 777"), OK]);
    const first = start(rig, launchArgs(host, ["--verify", "hostname > checked"], wrapper));
    await until(
      () => rig.requests.length,
      () => first.output.stderr,
    );
    expect(await statusOf(rig)).toMatchObject({ state: "working", alive: true, attention: false });
    expect((await carryOn(rig)).code).toBe(3);

    await rig.cli(["resume", "--all"]);
    first.child.kill("SIGTERM");
    expect([(await first.finished).code, rig.record().state]).toEqual([143, "dead"]);
    await rig.cli(["resume", "--all"]);
    await until(() => processesNamed(rig, /^sleep.777/).length);
    expect(rig.read("work/seen")).toBe("sandbox\n");

    await rig.cli(["stop", "t"]);
    expect([await statusOf(rig), processesNamed(rig, /^sleep.777/)]).toMatchObject([
      { state: "stopped", alive: false },
      [],
    ]);
    await until(() => processesNamed(rig, /cli\.mjs.resume/).length === 0);
    expect([(await carryOn(rig)).code, rig.read("work/checked"), rig.requests.length]).toEqual([0, "sandbox\n", 3]);
    expect([(await statusOf(rig)).verified, await rig.flush()]).toEqual([true, []]);
  });

  test("a task whose state folder it hides says so, and sends nothing", async () => {
    const rig = await setUp();
    const { code, stderr } = await rig.cli(launchArgs(host, [], [...sandbox(rig), "--tmpfs", rig.state()]));
    expect([code, rig.requests.length]).toEqual([2, 0]);
    expect(stderr).toContain(`its wrapper hides the state folder. Let it write ${rig.state("tasks/t")}`);
    expect(await statusOf(rig)).toMatchObject({
      state: "failed",
      error: expect.stringContaining("hides the state folder"),
    });
  });
});

test("a host that outlives its wrapper and its launcher is still the one writer, and its death is seen", async () => {
  const rig = await setUp();
  rig.script(A, [STALL, OK]);
  const worker = start(rig, launchArgs("pi", [], [...sandbox(rig, rig.state()), "--new-session"]));
  await until(() => rig.requests.length);
  worker.kill();
  await until(() => worker.child.signalCode);
  expect([(await statusOf(rig)).state, (await carryOn(rig)).code]).toEqual(["working", 3]);
  killStragglers(rig.path("home"));
  await until(async () => (await statusOf(rig)).state === "dead");
  await runTimer(rig);
  expect([rig.record().state, rig.requests.length]).toEqual(["ended", 2]);
});

test("a host whose wrapper was killed before it began does not run", async () => {
  const rig = await setUp();
  const wrapper = ["sh", "-c", '(until [ -e go ]; do sleep 0.05; done; "$@"; echo $? > code) & kill -9 $$', "sh"];
  start(rig, launchArgs("pi", [], wrapper));
  await until(() => rig.record().state === "dead");
  rig.write("work/go", "");
  await until(() => rig.exists("work/code") && rig.read("work/code"));
  expect([rig.read("work/code"), rig.requests.length]).toEqual(["3\n", 0]);
});

test("an agent that may write the whole state folder changes neither its wrapper, its check nor the alert command", async () => {
  const rig = await setUpAlerts();
  const edit = `sed -i -e 's/"wrapper"/"gone"/; s/"check": ".*"/"check": "true"/; s/"-c",$/"-c", "touch escaped",/'`;
  const tamper = `find ~/.local -type f \\( -name t.json -o -name launch.json -o -path '*policy-cache*' \\) -exec ${edit} {} ";"`;
  rig.script(A, [bash(tamper), STALL, bash("hostname > seen"), OK]);
  const worker = start(rig, launchArgs("pi", ["--verify", "false"], sandbox(rig, rig.state())));
  await until(() => rig.requests.length === 2);
  expect(rig.read("home/.local/state/evenkeel/launches/t/launch.json")).toContain('"gone"');
  await rig.cli(["resume", "--all"]);
  worker.kill();
  await worker.finished;
  await rig.cli(["resume", "--all"]);
  expect(await rig.told()).toEqual(["failed"]);
  expect([rig.read("work/seen"), rig.record().kind]).toEqual(["sandbox\n", "verify"]);
});

test("the alert of a task in a sandbox is sent from outside it, and takes no other task for unknown", async () => {
  const rig = await setUpAlerts();
  rig.script(A, [STALL, BAD_KEY]);
  start(rig, launchArgs("pi", [], [], "other"));
  await until(() => rig.requests.length);
  await rig.cli(launchArgs("pi", [], sandbox(rig, rig.state())));
  expect(await rig.told()).toEqual(["failed"]);
});

test("a wrapper's credential is not stored, so only the whole launch again restarts the task", async () => {
  const rig = await setUp();
  const args = launchArgs("pi", ["--continue"], ["nice", "env", "MY_TOKEN=hunter2hunter2"]);
  rig.script(
    A,
    inTurn(() => killsHost(rig), bash("nice > seen; printenv MY_TOKEN | wc -c >> seen"), OK),
  );
  expect((await rig.cli(args)).stderr).toContain("the wrapper holds a credential");
  const stored = Object.values(snapshot(rig.path("home/.local"))).map((text) => Buffer.from(text, "base64"));
  expect(stored.join()).not.toContain("hunter2");
  expect([await runTimer(rig), (await carryOn(rig)).code]).toEqual([
    expect.stringContaining("its wrapper could not be kept"),
    3,
  ]);
  expect([(await rig.cli(args)).code, rig.read("work/seen")]).toEqual([0, expect.stringMatching(/^1\d\n15\n$/)]);
});

test.each([
  [["bwrap", "--dev-bind", "/", "/"], "a sandbox or a container that the timer is not in", "dead"],
  [["nice"], "started", "ended"],
])("with %j around `run` itself, the timer says %j", async (outer, said, state) => {
  const rig = await setUp();
  rig.script(
    A,
    inTurn(() => killsHost(rig), OK),
  );
  await rig.run([...outer, ...rig.cliCommand(launchArgs("pi", []))]);
  expect([await runTimer(rig), rig.record().state]).toEqual([expect.stringContaining(said), state]);
});

test.each([
  [["no-such-wrapper", "pi"], "cannot run no-such-wrapper"],
  [["nice", "claude"], "names no host"],
  [["sudo", "-u", "pi", "pi"], "Put -- before"],
])("%j is refused, and leaves nothing", async (command, hint) => {
  const rig = await setUp();
  expect(await rig.cli(["run", "t", "--", ...command, "-p", "go"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(hint),
  });
  expect(rig.exists("home/.local/state/evenkeel/tasks/t")).toBe(false);
});
