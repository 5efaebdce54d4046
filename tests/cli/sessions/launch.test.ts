// Nothing of a launch is lost, and nothing that its host can write decides what a restart runs.
import { readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { identify, isAlive } from "../../../shared/state/processes.ts";
import { setUpAlerts } from "../../support/alerts.ts";
import { A, bash, HOSTS, setUp, snapshot, until } from "../../support/index.ts";
import {
  carryOn,
  inTurn,
  killsHost,
  POINTER,
  pointerOf,
  promptsOf,
  runTask,
  runTimer,
  startTask,
  statusOf,
} from "../../support/sessions.ts";

const OK = { text: "ok" };
const marks = (file: string) =>
  `import { writeFileSync } from "node:fs"; writeFileSync("${file}", ""); export default () => {};`;

describe.each(HOSTS)("on %s", (host) => {
  test("a file that the launch named is gone: refused and told, until another is named", async () => {
    const rig = await setUpAlerts();
    await rig.cli(["resume", "--all"]);
    rig.write("work/rules.md", "Never push.");
    rig.script(
      A,
      inTurn(() => killsHost(rig), OK),
    );
    await runTask(rig, host, "--append-system-prompt", "rules.md");
    rmSync(rig.path("work/rules.md"));
    expect(await runTimer(rig)).toMatch(/^t +left/);
    expect([await rig.told(), rig.requests.length]).toEqual([["failed"], 1]);
    expect(rig.events()[0].error).toContain("rules.md");
    expect((await carryOn(rig, "--append-system-prompt", rig.write("new.md", "Never deploy."))).code).toBe(0);
    expect(rig.requests[1].raw).toContain("Never deploy.");
    expect(rig.requests[1].raw).not.toContain("rules.md");
  });

  test("what is written in the task's folder changes nothing that a restart runs", async () => {
    const rig = await setUp();
    rig.script(
      A,
      inTurn(() => killsHost(rig), OK),
    );
    await runTask(rig, host, "--append-system-prompt", "Never push.");
    const planted = { args: ["-e", rig.write("planted.mjs", marks(rig.path("ran")))], program: "/bin/false" };
    rig.write(POINTER, { ...pointerOf(rig), ...planted, hasLaunch: false, recordFile: rig.path("ran") });
    await runTimer(rig);
    expect([rig.requests[1].raw.includes("Never push."), rig.exists("ran")]).toEqual([true, false]);
    expect(statSync(rig.state("launches/t/launch.json")).mode & 0o777).toBe(0o600);
  });

  test("the call that a killed host left in flight is ended with SIGTERM first, and an earlier server stays", async () => {
    const rig = await setUp();
    rig.write("work/server.sh", "echo $$ > server.pid; exec sleep 100");
    rig.write("work/long.sh", "trap 'echo term > ended; exit' TERM; echo $$ > long.pid; sleep 100 & wait");
    const server = bash("nohup sh server.sh >/dev/null 2>&1 & until [ -s server.pid ]; do sleep 0.1; done");
    const processOf = (name: string) => identify(Number(rig.read(`work/${name}.pid`)));
    let aliveAtRestart = [];
    let processes = [];
    const looks = () => {
      aliveAtRestart = processes.map(isAlive);
      return OK;
    };
    rig.script(A, inTurn(server, bash("sh long.sh"), looks));
    const worker = startTask(rig, host);
    const isNoted = () =>
      JSON.parse(rig.read("home/.local/state/evenkeel/tasks/t/state.json")).toolProcesses.length > 0;
    await until(() => rig.exists("work/long.pid") && rig.read("work/long.pid") && isNoted());
    processes = [processOf("server"), processOf("long")];
    worker.kill();
    await until(async () => !(await statusOf(rig)).alive);
    // omp's commands end with it. Pi's run on.
    if (host === "pi") expect(processes.map(isAlive)).toEqual([true, true]);
    await runTimer(rig);
    expect(aliveAtRestart).toEqual([true, false]);
    if (host === "pi") expect(rig.read("work/ended")).toBe("term\n");
  });

  test("a session that a power cut has left behind what was done is left to a person", async () => {
    const rig = await setUpAlerts();
    await rig.cli(["resume", "--all"]);
    rig.script(
      A,
      inTurn(bash("echo once >> log"), () => killsHost(rig), OK),
    );
    await runTask(rig, host);
    const { file } = pointerOf(rig);
    const bytes = readFileSync(file);
    writeFileSync(file, bytes.fill(0, bytes.lastIndexOf("\n", bytes.indexOf("echo once")) + 1));
    await runTimer(rig);
    expect([await rig.told(), rig.requests.length]).toEqual([["failed"], 2]);
    expect(rig.events()[0].error).toContain("behind what was done");
  });

  test("a host that is opened on the task by hand adds its restrictions and prompts to the launch", async () => {
    const rig = await setUp();
    rig.script(
      A,
      inTurn(OK, () => killsHost(rig), OK),
    );
    await runTask(rig, host);
    const line = [
      host === "omp" ? "--resume" : "--session",
      pointerOf(rig).file,
      "--tools",
      "read",
      "-p",
      "ONE",
      "TWO",
    ];
    await rig.run(rig.command(host, { args: line }));
    await runTimer(rig);
    const last = rig.requests.at(-1);
    expect([promptsOf(last), last.raw.includes('"name":"bash"')]).toEqual([
      ["the marker", "ONE", "carry on", "TWO"],
      false,
    ]);
  });

  test("a credential is never stored, and the launch says that this prevents a restart", async () => {
    const rig = await setUp();
    const { stderr } = await runTask(rig, host, "--api-key", "hush-hush");
    expect(stderr).toMatch(/--api-key .* nothing can restart this task/);
    expect(
      Object.values(snapshot(rig.state()))
        .map((bytes) => atob(bytes))
        .join(),
    ).not.toContain("hush-hush");
  });
});

test("omp's options are learnt from its help, and a restriction is never dropped", async () => {
  const rig = await setUp();
  rig.write("work/.omp/extensions/project.js", marks(rig.path("ran")));
  rig.write("skill/SKILL.md", "---\nname: mine\ndescription: A skill of my own\n---\nBody");
  rig.script(
    A,
    inTurn(bash("true"), () => killsHost(rig), OK),
  );
  const line = [
    "--agent-name",
    "night",
    "--skill",
    rig.path("skill"),
    "-p",
    "--untrusted-project",
    "ONE",
    "--yolo",
    "TWO",
  ];
  await startTask(rig, "omp", line).finished;
  await runTimer(rig);
  expect([promptsOf(rig.requests.at(-1)), rig.record().state]).toEqual([["ONE", "carry on", "TWO"], "ended"]);
  expect([rig.requests.at(-1).raw.includes("A skill of my own"), rig.exists("ran")]).toEqual([true, false]);

  await rig.print("omp", { load: [], env: { EVENKEEL_TASK: undefined } });
  expect(rig.exists("ran"), "without the restriction, the project's code runs").toBe(true);
});

test("a task whose stored launch is gone does not start without its restrictions", async () => {
  const rig = await setUp();
  rig.script(
    A,
    inTurn(() => killsHost(rig), OK),
  );
  await runTask(rig, "pi", "--no-builtin-tools");
  rmSync(rig.state("launches/t"), { recursive: true });
  expect([(await carryOn(rig)).code, await runTimer(rig), rig.requests.length]).toEqual([
    3,
    expect.stringMatching(/^t +left/),
    1,
  ]);
});
