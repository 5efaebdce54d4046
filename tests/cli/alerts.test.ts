// Alerts arrive, and only when they are needed.
import { chmodSync, cpSync, readdirSync, rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { processesWithHome } from "../../cli/lab/stragglers.ts";
import { readText } from "../../shared/state/read.ts";
import { noteAlerts, setUpAlerts } from "../support/alerts.ts";
import { A, B, bash, HOSTS, OVERLOADED, refusal, root, setUp, snapshot, until } from "../support/index.ts";
import { inTurn, killsHost, logOf, runArgs, runTask, runTimer, startTask, statusOf } from "../support/sessions.ts";

const OK = { text: "ok" };
const STATE = "home/.local/state/evenkeel";
const NGINX = { status: 403, body: "<html><head><title>403 Forbidden</title></head><body>nginx</body></html>" };
const EMPTY = refusal(
  429,
  "litellm.RateLimitError: OpenAIException - You exceeded your current quota, please check your plan and billing details.",
);

/** A task of an earlier release, whose host has gone. */
const plant = (rig, task: string, lines = "state=working", start = "gone") =>
  rig.write(
    `${STATE}/tasks/${task}/live-model`,
    `version=1\n${lines}\nmodel=a/strong\npid=1\npid_start=${start}\nupdated=2027-01-01T00:00:00Z\n`,
  );

/** Moves every date in the task's state back, as if that much time had passed. */
const age = (rig, ms: number) =>
  rig.write(
    `${STATE}/tasks/t/state.json`,
    rig.read(`${STATE}/tasks/t/state.json`).replace(/(?<="(since|lastAt)": )\d{13}/g, (at) => `${at - ms}`),
  );

const senders = (rig) =>
  processesWithHome(rig.path("home")).filter((pid) => readText(`/proc/${pid}/cmdline`)?.includes("send-alerts"));

describe.each(HOSTS)("on %s", (host) => {
  test("a crash that the timer mends wakes nobody", async () => {
    const rig = await setUpAlerts();
    await rig.cli(["resume", "--all"]);
    rig.script(
      A,
      inTurn(() => killsHost(rig), OK),
    );
    await runTask(rig, host);
    expect(await statusOf(rig)).toMatchObject({ state: "dead", interrupted: true, attention: false });
    await runTimer(rig);
    expect([rig.record().state, await rig.flush()]).toEqual(["ended", []]);
  });

  test("a restart that brings progress is not held back, and the same call again is no progress", async () => {
    const rig = await setUp();
    const dies = () => killsHost(rig);
    rig.script(A, inTurn(dies, bash("echo one"), dies, bash("echo one"), dies));
    await runTask(rig, host);
    expect([await runTimer(rig), await runTimer(rig)]).toEqual([
      expect.stringContaining("started"),
      expect.stringContaining("started"),
    ]);
    const { restarts } = JSON.parse(rig.read(`${STATE}/tasks/t/state.json`));
    expect([restarts.withoutProgress, rig.requests.length]).toEqual([1, 5]);
  });

  test.each([
    ["nginx's 403", NGINX],
    ["LiteLLM's empty account", EMPTY],
  ])("a wait on %s is told once for the class", async (_, failure) => {
    const rig = await setUpAlerts({ quiet_seconds: 2 });
    const waiting = () => rig.events().filter(({ event }) => event === "waiting");
    rig.script(A, failure);
    startTask(rig, host);
    await until(() => waiting().length);
    expect(waiting()[0]).toMatchObject({ class: "strong", tasks: ["t"] });
    rig.start(rig.cliCommand(["run", "u", "--", "pi", "--model", A, "-p", "go"])).child.stdin.end();
    await until(
      () =>
        rig.exists(`${STATE}/tasks/u/state.json`) &&
        /"told": \[[^\]]*"waiting/.test(rig.read(`${STATE}/tasks/u/state.json`)),
      undefined,
      90_000,
    );
    await rig.flush();
    expect(waiting()).toHaveLength(1);
  });

  test("an error that echoes the key or quotes the prompt leaves neither in any record", async () => {
    const rig = await setUpAlerts({}, [A, B]);
    const prompt = "Merge the Falkenrath acquisition\nbefore Tuesday";
    rig.policy({ fallback: { max_wait_seconds: 0 }, alerts: { command: rig.alertCommand } });
    rig.script(A, refusal(500, `Could not handle ${JSON.stringify(prompt)} at all`));
    rig.script(B, ({ headers }) => refusal(401, `No such thing as ${headers.authorization.slice(7)} here`));
    const catalogue = host === "omp" ? "home/.omp/agent/models.yml" : "home/.pi/agent/models.json";
    rig.write(catalogue, rig.read(catalogue).replace(/(?<="apiKey": ")[^"]*/g, "plainword"));
    await rig.cli(runArgs(host, "-p", prompt));
    await rig.cli(["run", "u", "--", host, "--model", B, "--api-key", "otherword", "-p", prompt]);
    await rig.told();
    const files = Object.entries(snapshot(rig.state())).filter(([path]) => !/\/(sessions|launches)\//.test(path));
    const written = files.map(([, bytes]) => atob(bytes)).join() + rig.read("alerts");
    expect(written).toMatch(/Could not handle .{0,3}\[quoted\]/);
    expect(written).toContain("No such thing as [secret]");
    expect(written).not.toMatch(/Falkenrath|Tuesday|plainword|otherword/);
  });
});

test("a plain outage that outlasts quiet_seconds is not told", async () => {
  const rig = await setUpAlerts({ quiet_seconds: 2 });
  rig.script(A, OVERLOADED);
  startTask(rig, "pi");
  await until(
    () => rig.requests.length > 2 && performance.now() - rig.requests[2].at > 3000 && rig.record().state === "waiting",
  );
  expect(await rig.flush()).not.toContain("waiting");
});

test("a crash is told after all if no restart follows within three minutes", async () => {
  const rig = await setUpAlerts();
  await rig.cli(["resume", "--all"]);
  rig.script(A, () => killsHost(rig));
  await runTask(rig, "pi");
  await until(() => senders(rig).length > 0 && rig.read(`${STATE}/tasks/t/state.json`).includes('"dead '));
  expect(rig.events()).toEqual([]);
  age(rig, 181_000);
  expect([await rig.told(), (await statusOf(rig)).attention]).toEqual([["dead"], true]);
});

test("restarts that bring no progress end with a person however far apart they are, and that is told", async () => {
  const rig = await setUpAlerts();
  rig.script(A, () => killsHost(rig));
  await runTask(rig, "pi");
  expect(await rig.told()).toEqual(["dead"]);
  for (let restarts = 0; restarts < 5; restarts++) {
    expect(await runTimer(rig)).toMatch(/^t +started/);
    await until(() => rig.record().state === "dead");
    if (restarts === 3) expect(await runTimer(rig)).toMatch(/^t +waiting/);
    await rig.flush();
    age(rig, 16 * 60_000);
  }
  expect([await runTimer(rig), rig.requests.length]).toEqual([expect.stringMatching(/^t +left +5 restarts/), 6]);
  expect([await rig.flush(), (await logOf(rig)).at(-1)]).toEqual([["dead", "gave_up"], "gave_up"]);
});

test("an alert that could not be sent is tried again until it is sent, unless it is no longer true", async () => {
  const rig = await setUpAlerts();
  rig.policy({
    alerts: { command: ["sh", "-c", `test -e ${rig.path("online")} && exec "$@"`, "sh", ...rig.alertCommand] },
  });
  for (const task of ["t", "u"]) plant(rig, task);
  await rig.cli(["resume", "--all"]);
  await until(async () => (await statusOf(rig, "u")).alertError);
  await rig.cli(["stop", "u"]);
  rig.write("online", "");
  await rig.told();
  expect([rig.events().map(({ tasks }) => tasks), (await statusOf(rig)).alertError]).toEqual([[["t"]], undefined]);
});

test("a sender that is frozen is taken over, and a frozen `resume --all` holds up no other", async () => {
  const rig = await setUpAlerts();
  rig.policy({
    alerts: {
      command: ["sh", "-c", `mkdir ${rig.path("froze")} && kill -STOP $PPID || exec "$@"`, "sh", ...rig.alertCommand],
    },
  });
  plant(rig, "first");
  await rig.cli(["resume", "--all"]);
  await until(() => rig.exists("froze"));
  rig.script(
    A,
    inTurn(() => killsHost(rig), OK),
  );
  await runTask(rig, "pi");
  const freezes = rig.write(
    "freezes.cjs",
    'require("node:child_process").spawn = () => process.kill(process.pid, "SIGSTOP");',
  );
  const [node, ...timer] = rig.cliCommand(["resume", "--all"]);
  const { child } = rig.start([node, "-r", freezes, ...timer]);
  await until(() => / T /.test(readText(`/proc/${child.pid}/stat`)));
  expect(await runTimer(rig)).toMatch(/^t +started/m);
  await rig.told();
  expect(rig.events().flatMap(({ tasks }) => tasks)).toEqual(["first"]);
});

test("with a state folder that cannot be written, an alert is sent directly, and once", async () => {
  const rig = await setUpAlerts();
  plant(rig, "t");
  // Permissions do not stop root; a file where each folder should be stops everyone.
  for (const folder of ["alerts", "timer", "tasks/t/state.lock"]) rig.write(`${STATE}/${folder}`, "");
  await rig.cli(["resume", "--all"]);
  await until(() => rig.events().length && senders(rig).length === 0);
  await rig.cli(["resume", "--all"]);
  for (const folder of ["alerts", "tasks/t/state.lock"]) rmSync(rig.state(folder));
  await until(() => senders(rig).length === 0);
  expect(await rig.flush()).toEqual(["dead"]);
});

test("thirty dead tasks are told by one sender, each with its own error, and so is one whose container has gone", async () => {
  const rig = await setUpAlerts();
  rig.policy({
    alerts: { command: ["sh", "-c", `echo $PPID >> ${rig.path("senders")}; exec "$@"`, "sh", ...rig.alertCommand] },
  });
  for (let n = 0; n < 30; n++) plant(rig, `t${n}`);
  for (const name of ["x", "y"]) plant(rig, name, `state=failed\nkind=auth\nerror=401 from ${name}`);
  plant(rig, "away", "state=waiting", "0badb007-1@elsewhere@1");
  await rig.cli(["resume", "--all"]);
  await until(() => rig.events().length === 3);
  expect((await rig.flush()).sort()).toEqual(["dead", "failed", "unknown"]);
  expect([
    rig.events().flatMap(({ tasks }) => tasks).length,
    new Set(rig.read("senders").trim().split("\n")).size,
  ]).toEqual([33, 1]);
  const failed = rig.events().find(({ event }) => event === "failed");
  expect([failed.message, failed.error]).toEqual([
    expect.stringMatching(/x: failed: 401 from x; y: failed: 401 from y/),
    undefined,
  ]);
});

test("a command that is named from the policy's folder works in `check --alert` and at night alike", async () => {
  const rig = await setUp();
  chmodSync(rig.write("home/.config/evenkeel/notify.sh", `#!/bin/sh\ncat >> ${rig.path("told")}\n`), 0o700);
  rig.policy({ alerts: { command: ["./notify.sh"] } });
  await rig.cli(["check", "--host", "pi", "--alert"]);
  plant(rig, "t");
  await rig.cli(["resume", "--all"]);
  await until(() => /a test of the alert command\n.*t: dead/.test(rig.read("told")));
});

test("each task is told by its own policy, though one is spoilt and evenkeel is updated meanwhile", async () => {
  const rig = await setUpAlerts();
  const other = noteAlerts(rig, "other-alerts");
  const env = { EVENKEEL_POLICY: rig.write("other.yml", { alerts: { command: other.alertCommand } }) };
  for (const file of ["entry.mjs", "dist", "build/freshness.mjs", "package.json"])
    cpSync(root(file), rig.path("copy", file), { recursive: true });
  rig.write("copy/build/freshness.mjs", "export const isFresh = () => true;");
  rig.script(A, { end: "stall" });
  const launch = (task: string, options = {}) =>
    rig
      .start(
        [process.execPath, rig.path("copy/dist/cli.mjs"), "run", task, "--", "pi", "--model", A, "-p", "go"],
        options,
      )
      .child.stdin.end();
  launch("u", { env });
  await until(() => rig.requests.length === 1);
  launch("t");
  await until(() => rig.requests.length === 2);
  rig.write("other.yml", "alerts: [");
  // An update leaves none of the files that a running command was loaded from.
  for (const name of readdirSync(rig.path("copy/dist"))) rmSync(rig.path("copy/dist", name), { recursive: true });
  for (const file of ["dist/cli.mjs", "dist/command.mjs"]) cpSync(root(file), rig.path("copy", file));
  for (const task of ["t", "u"]) process.kill(Number(rig.record(task).pid), "SIGKILL");
  await Promise.all([rig.told(), other.told()]);
  expect([rig.events(), other.events()]).toMatchObject([
    [{ event: "dead", tasks: ["t"] }],
    [{ event: "dead", tasks: ["u"] }],
  ]);
});

test("a change of the clock neither makes a stall nor hides one", async () => {
  const rig = await setUp({ policy: { alerts: { quiet_seconds: 8 } } });
  const stateAt = async (hours: number) => {
    const jump = rig.write("jump.cjs", `const now = Date.now; Date.now = () => now() + ${hours * 3_600_000};`);
    const [node, ...status] = rig.cliCommand(["status", "t", "--json"]);
    return JSON.parse((await rig.run([node, "-r", jump, ...status])).stdout).state;
  };
  rig.script(A, { text: Array(200).fill("word "), gapMs: 200 });
  startTask(rig, "pi");
  await until(() => rig.requests.length);
  expect(await stateAt(1)).toBe("working");
  process.kill(Number(rig.record().pid), "SIGSTOP");
  await until(async () => (await stateAt(-1)) === "stalled");
});
