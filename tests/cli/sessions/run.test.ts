import { cpSync, readdirSync, rmSync, statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { A, B, BAD_KEY, HOSTS, openTui, root, setUp, until, W } from "../../support/index.ts";
import { pointerOf, resume, runArgs, runTask } from "../../support/sessions.ts";

describe.each(HOSTS)("run on %s", (host) => {
  test("launches a guarded, private session that survives the loss of the temp root", async () => {
    const rig = await setUp();
    rig.configure("omp", { retry: { fallbackChains: { default: [W] } } });
    rig.script(A, [BAD_KEY, { text: "back" }]);
    const run = await runTask(rig, host);
    expect(run).toMatchObject({
      code: 0,
      stdout: `answer from ${B}\n`,
      stderr: expect.stringContaining("lies under the temp folder"),
    });
    expect(statSync(rig.state("tasks/t/sessions")).mode & 0o777).toBe(0o700);
    expect(await runTask(rig, host)).toMatchObject({ code: 3, stderr: expect.stringContaining("evenkeel resume t") });

    rmSync(rig.path("tmp"), { recursive: true });
    expect(await resume(rig)).toMatchObject({ code: 0, stdout: "back\n" });
    expect(rig.asked()).toEqual([A, B, A]);
    expect(rig.requests[2].raw).toContain("the marker");
    expect(await rig.status()).toBe(`state: ended · model: ${A}`);
  });

  test("passes the exit code and signals through", async () => {
    const rig = await setUp({ policy: { classes: { strong: [A] } } });
    rig.script(A, [{ end: "stall" }, BAD_KEY]);
    const { child, finished } = rig.start(rig.cliCommand(runArgs(host, "-p", "go")));
    child.stdin.end();
    await until(() => rig.requests.length);
    child.kill("SIGTERM");
    expect((await finished).code).toBe(143);
    expect((await resume(rig)).code).toBe(1);
  });

  test("gives the host the terminal", async () => {
    const rig = await setUp();
    const tui = await openTui(rig, host, { command: rig.cliCommand(runArgs(host)) });
    await tui.type("hello");
    await tui.shows(`answer from ${A}`);
    await until(() => pointerOf(rig).written);
  });

  test("fails, with no request, if the extensions do not load", async () => {
    const rig = await setUp();
    for (const file of ["dist", "entry.mjs"]) cpSync(root(file), rig.path("copy", file), { recursive: true });
    rig.write("copy/dist/suite.mjs", "throw new Error('broken');");
    const run = await rig.run([process.execPath, rig.path("copy/dist/cli.mjs"), ...runArgs(host, "-p", "go")]);
    expect(run.code).toBeGreaterThan(0);
    expect(rig.requests).toEqual([]);
  });

  test("an exit before anything is written refuses a resume, and does not block the task", async () => {
    const rig = await setUp();
    await rig.cli(runArgs(host, "--mode", "rpc"));
    expect(await rig.status()).toBe(`state: ended · model: ${A} · session: not written yet`);
    expect(await resume(rig)).toMatchObject({ code: 3, stderr: expect.stringContaining("evenkeel run t") });
    expect(readdirSync(rig.state("tasks/t/sessions"))).toEqual([]);
    expect((await runTask(rig, host)).code).toBe(0);
  });
});

test("control: omp alone runs on unguarded when an extension does not load", async () => {
  const rig = await setUp();
  expect(
    (await rig.print("omp", { load: [], args: ["-e", rig.write("broken.mjs", "throw new Error('broken');")] })).code,
  ).toBe(0);
});

test.each([
  [["run", "../t", "--", "pi"], "not a task name"],
  [["run", "t", "--", "vim"], "use omp or pi"],
  [["run", "t", "--", "pi", "--model", ""], "--model is empty"],
  [["run", "t"], "missing the host"],
  [["run", "t", "--", "pi", "--no-session"], "leave --no-session out"],
  [["resume", "t", "--", "--session-dir=/x"], "leave --session-dir out"],
])("%j is bad usage", async (args, hint) => {
  expect(await (await setUp()).cli(args)).toMatchObject({ code: 2, stderr: expect.stringContaining(hint) });
});

test("a launch with no key for its model is recorded as failed", async () => {
  const rig = await setUp({ models: [{ name: A, keyless: true }], policy: null });
  expect(await runTask(rig, "pi")).toMatchObject({ code: 1, stderr: expect.stringContaining("evenkeel init") });
  expect(await rig.status()).toMatch(/^state: failed .* run-error: the host exited with 1/);
  expect((await rig.cli(["resume", "tt"])).stderr).toContain("did you mean `evenkeel resume t`");
});
