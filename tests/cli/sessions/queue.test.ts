// --detach, the queue of tasks.max_running, and the command that an engine repeats.

import { readFileSync } from "node:fs";
import { join } from "shlex";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { killStragglers, processesWithHome } from "../../../cli/lab/stragglers.ts";
import { setUpAlerts } from "../../support/alerts.ts";
import { A, BAD_KEY, bash, HOSTS, openTerminal, root, setUp, snapshot, until } from "../../support/index.ts";
import { inTurn, killsHost, launchArgs, promptsOf, statusOf } from "../../support/sessions.ts";

const OK = { text: "ok" };

/** Each task notes its own $WHO and $MY_KEY, and then holds its place until it is released. */
async function setUpQueue(max_running: number) {
  const rig = await setUp({ policy: { tasks: { max_running } } });
  const taskOf = ({ raw }) => /Do (\w+)\./.exec(raw)[1];
  rig.script(A, (request) => {
    const task = taskOf(request);
    const work = `echo "${task} $WHO \${#MY_KEY}" >> order; until [ -e ${task} ]; do sleep 0.05; done; echo over-$?`;
    return request.raw.includes("over-0") ? OK : bash(work);
  });
  const order = () => (rig.exists("work/order") ? rig.read("work/order").trim().split("\n") : []);
  return {
    ...rig,
    order,
    began: (count: number) =>
      until(
        () => order().length >= count,
        () => order().join(),
        60_000,
      ),
    release: (task: string) => rig.write(`work/${task}`, ""),
    launch: (task: string, env = {}, host = "pi") =>
      rig.cli(launchArgs(host, ["--detach"], [], task), { env: { WHO: task.toUpperCase(), ...env } }),
    states: async () =>
      Object.fromEntries(
        JSON.parse((await rig.cli(["status", "--json"])).stdout).map(({ task, state }) => [task, state]),
      ),
    async reboot() {
      await until(() => killStragglers(rig.path("home")) ?? processesWithHome(rig.path("home")).length === 0);
    },
  };
}

test("with no timer, queued tasks start in order as places free up, each with its own variables", async () => {
  const rig = await setUpQueue(2);
  const said = [];
  for (const task of ["e", "d", "c", "b", "a"])
    said.push((await rig.launch(task, {}, task === "c" ? "omp" : "pi")).stdout.split(" ")[0]);
  await rig.began(2);
  expect(said).toEqual(["Started", "Started", "Queued", "Queued", "Queued"]);
  expect(await rig.states()).toEqual({ e: "working", d: "working", c: "queued", b: "queued", a: "queued" });
  expect((await rig.cli(["status", "--check=notice"])).code).toBe(0);

  await rig.cli(["stop", "b"]);
  rig.release("d");
  await rig.began(3);
  expect(await rig.states()).toEqual({ e: "working", d: "ended", c: "working", b: "stopped", a: "queued" });
  // Its launcher is killed too, so it can pass nothing on.
  process.kill(-Number((await rig.run(["ps", "-o", "pgid=", "-p", rig.record("e").pid])).stdout), "SIGKILL");
  await rig.began(4);
  expect(rig.order().slice(2)).toEqual(["c C 0", "a A 0"]);
  expect((await rig.cli(["resume", "--all"])).stdout).toMatch(/^e +queued/);
});

test("tasks that are launched at once never pass the limit, and raising it starts the rest", async () => {
  const rig = await setUpQueue(1);
  await Promise.all(["a", "b", "c", "d"].map((task) => rig.launch(task)));
  await rig.began(1);
  expect(Object.values(await rig.states()).sort()).toEqual(["queued", "queued", "queued", "working"]);
  rig.policy({ tasks: { max_running: 4 } });
  await rig.began(4);
});

test("the queue survives a reboot, in order, and no key is stored for it", async () => {
  const rig = await setUpQueue(1);
  await rig.launch("c");
  await rig.launch("b", { MY_KEY: "hunter2hunter2" });
  await rig.launch("a");
  await rig.began(1);
  await rig.reboot();
  const stored = Object.values(snapshot(rig.state())).map((text) => Buffer.from(text, "base64"));
  expect([await rig.states(), stored.join().includes("hunter2")]).toEqual([
    { c: "dead", b: "queued", a: "queued" },
    false,
  ]);

  await rig.cli(["resume", "--all"], { env: { WHO: "TIMER", MY_KEY: "from-the-timer!" } });
  expect(await rig.states()).toEqual({ c: "working", b: "queued", a: "queued" });
  for (const task of ["a", "b", "c"]) rig.release(task);
  await rig.began(4);
  expect(rig.order()).toEqual(["c C 0", "c TIMER 15", "b B 15", "a A 0"]);
});

test("after a reboot with no timer, a new task lets those that were queued go first", async () => {
  const rig = await setUpQueue(1);
  for (const task of ["c", "b"]) await rig.launch(task);
  await rig.began(1);
  await rig.reboot();
  expect(await statusOf(rig, "b")).toMatchObject({
    state: "queued",
    attention: true,
    next: "evenkeel resume b --continue",
  });
  rig.release("b");
  await rig.launch("a", { MY_KEY: "only-for-task-a" });
  await rig.began(3);
  expect(rig.order().slice(1)).toEqual(["b B 0", "a A 15"]);
});

describe.each(HOSTS)("on %s", (host) => {
  test("a detached task outlives its terminal with what was piped to it, and one under nohup starts", async () => {
    const rig = await setUp();
    const isClosed = Promise.withResolvers();
    rig.script(A, ({ raw }) => (raw.includes("piped") ? isClosed.promise : OK));
    const script = `nohup "$@" run u -- ${host} --model ${A} -p go > u.log 2>&1 & wait
      echo piped | "$@" run t --detach -- ${host} --model ${A} -p go; sleep 100`;
    const terminal = await openTerminal(rig, ["sh", "-c", script, "sh", ...rig.cliCommand([])]);
    await terminal.shows("Started t.", 60_000);
    await terminal.close();
    isClosed.resolve({ text: "the answer" });
    await until(() => rig.record().state === "ended", undefined, 60_000);
    expect([rig.record("u").state, rig.read("home/.local/state/evenkeel/tasks/t/output.log")]).toEqual([
      "ended",
      expect.stringContaining("the answer"),
    ]);
  });

  test("the Kubernetes Job's command carries a task on in new process ids and under a new host name", async () => {
    const rig = await setUp();
    const { spec } = parse(readFileSync(root("examples/kubernetes-job.yml"), "utf8"));
    expect([spec.podReplacementPolicy, spec.podFailurePolicy.rules[0]]).toMatchObject([
      "Failed",
      { action: "FailJob", onExitCodes: { operator: "In", values: expect.arrayContaining([3]) } },
    ]);
    const [, ...args] = spec.template.spec.containers[0].command;
    const own = { pi: host, "anthropic/claude-sonnet-5": A, "npm test": "test -s steps" };
    const command = rig.cliCommand(args.map((word) => own[word] ?? word));
    const pod = (name: string) => [
      ...["bwrap", "--dev-bind", "/", "/", "--proc", "/proc", "--unshare-pid", "--as-pid-1", "--die-with-parent"],
      ...["--unshare-uts", "--hostname", name, ...command],
    ];
    rig.script(A, [bash("hostname >> steps"), { end: "stall" }, bash("hostname >> steps"), OK]);
    const first = rig.start(pod("pod-1"));
    first.child.stdin.end();
    await until(
      () => rig.requests.length === 2,
      () => first.output.stderr,
      60_000,
    );
    first.kill();
    await first.finished;
    expect([(await rig.run(pod("pod-2"))).code, (await rig.run(pod("pod-3"))).code]).toEqual([0, 0]);
    expect([rig.read("work/steps"), rig.requests.length]).toEqual(["pod-1\npod-2\n", 4]);
    expect(promptsOf(rig.requests[3])).toEqual([args.at(-1), "carry on"]);
  });
});

test("`run --continue` sends nothing for a task that was stopped or has failed for good, and exits 3", async () => {
  const rig = await setUpAlerts();
  const again = async (task: string) => (await rig.cli(launchArgs("pi", ["--continue"], [], task))).code;
  rig.script(
    A,
    inTurn(() => killsHost(rig), BAD_KEY),
  );
  await again("t");
  await rig.cli(["stop", "t"]);
  expect([await again("t"), await again("u"), rig.events().at(-1).event, await again("u")]).toEqual([
    3,
    1,
    "failed",
    3,
  ]);
  expect(rig.requests.length).toBe(2);
});

test("without --detach, the host is in its launcher's process group", async () => {
  const rig = await setUp();
  rig.script(A, { end: "stall" });
  const { child } = rig.start(rig.cliCommand(launchArgs("pi", [])));
  child.stdin.end();
  await until(() => rig.requests.length);
  expect(Number((await rig.run(["ps", "-o", "pgid=", "-p", rig.record().pid])).stdout)).toBe(child.pid);
});

test("a queued task whose variable only contains a credential is left to a person after a reboot", async () => {
  const rig = await setUpQueue(1);
  await rig.launch("a");
  await rig.launch("b", { DATABASE_URL: "postgres://me:hunter2@staging/db", AWS_BEARER_TOKEN_BEDROCK: "hunter2" });
  await rig.reboot();
  expect(rig.read("home/.local/state/evenkeel/launches/b/launch.json")).not.toContain("hunter2");
  const { stdout } = await rig.cli(["resume", "--all"], { env: { DATABASE_URL: "postgres://me:pw@production/db" } });
  expect(stdout).toMatch(/^b +left +its DATABASE_URL could not be kept/m);
});

test("a task that another's agent waits for is not queued behind it", async () => {
  const rig = await setUp({ policy: { tasks: { max_running: 1 } } });
  rig.script(A, [bash(`${join(rig.cliCommand(launchArgs("pi", [], [], "inner")))} </dev/null`), OK]);
  expect([(await rig.cli(launchArgs("pi", []))).code, rig.record("inner").state]).toEqual([0, "ended"]);
});
