import { existsSync, readdirSync, renameSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { isAlive } from "../../../shared/state/processes.ts";
import { A, setUp, until } from "../../support/index.ts";
import { setUpPanel } from "../../support/panel.ts";
import { pointerOf, resume, runTask } from "../../support/sessions.ts";

test("retire waits for the work to be committed and pushed", async () => {
  const rig = await setUp();
  const shell = (script: string) => rig.run(["sh", "-ec", script]);
  const refused = (why: string) => ({ code: 3, stderr: expect.stringMatching(new RegExp(`${why}.*--force`)) });
  await runTask(rig, "pi");
  expect(await rig.cli(["retire", "t"])).toMatchObject(refused("not a git tree"));
  await shell("git init -q . && git init -q --bare ../remote && git remote add origin ../remote && touch file");
  expect(await rig.cli(["retire", "t"])).toMatchObject(refused("not committed"));
  await shell("git add . && git -c user.name=test -c user.email=test@example.invalid commit -qm work");
  expect(await rig.cli(["retire", "t"])).toMatchObject(refused("not pushed"));
  await shell("git push -q origin HEAD");
  expect((await rig.cli(["retire", "t"])).code).toBe(0);
  expect(existsSync(rig.state("tasks/t"))).toBe(false);
});

test("--purge deletes only under the task's own folder", async () => {
  const rig = await setUp();
  await rig.print("pi", { args: ["--session-dir", rig.path("mine")] });
  const { file } = pointerOf(rig);
  symlinkSync(rig.path("mine"), rig.state("tasks/t/sessions"));
  expect((await rig.cli(["retire", "t", "--force", "--purge"])).code).toBe(0);
  expect([existsSync(rig.state("tasks/t")), existsSync(file)]).toEqual([false, true]);
});

test.each([
  [
    "a squash merge that was built on",
    "git merge -q --squash work && git commit -qm both && echo later >> file && git commit -qam later && git push -q origin HEAD && git checkout -q work",
  ],
  ["the removal of the worktree", "rm -rf $PWD"],
])("work has landed after %s", async (_, landing) => {
  const rig = await setUp();
  await runTask(rig, "pi");
  const steps = `git init -q -b main . && git config user.name test && git config user.email test@example.invalid
    git init -q --bare ../remote && git remote add origin ../remote && git commit -q --allow-empty -m base && git checkout -qb work
    for n in 1 2; do echo $n >> file && git add . && git commit -qm $n; done && git checkout -q main && ${landing}`;
  expect((await rig.run(["sh", "-ec", steps])).code).toBe(0);
  expect((await rig.cli(["retire", "t"], { cwd: "/" })).code).toBe(0);
});

test("a retired task can be had back for 30 days, and racing commands retire it once", async () => {
  const rig = await setUp();
  for (const task of ["t", "u"]) await rig.cli(["run", task, "--", "pi", "--model", A, "-p", "the marker"]);
  const racers = await Promise.all([1, 2, 3].map(() => rig.cli(["retire", "--ended", "--force", "--json"])));
  expect(racers.flatMap(({ stdout }) => JSON.parse(stdout || "[]").map(({ task }) => task)).sort()).toEqual(["t", "u"]);
  expect(readdirSync(rig.state("tasks"))).toEqual([]);

  const old = readdirSync(rig.state("retired/tasks")).find((name) => name.startsWith("u@"));
  renameSync(rig.state("retired/tasks", old), rig.state("retired/tasks", `u@${Date.now() - 31 * 86_400_000}`));
  await rig.cli(["retire", "--restore", "t"]);
  await resume(rig);
  expect(rig.requests.at(-1).raw).toMatch(/the marker.*go on/);
  expect(readdirSync(rig.state("retired/tasks"))).toEqual([]);
});

test("a panel is retired and restored with its members, and outlives a command that only watched it", async () => {
  const rig = await setUpPanel();
  let isReleased = false;
  rig.script(A, () => until(() => isReleased && { text: "first finding" }));
  await rig.panel("start", "--detach");
  const watcher = rig.start(rig.cliCommand(["panel", "advance", "p"]));
  await until(() => watcher.output.stderr.includes("analyst_b has finished"));
  watcher.child.kill("SIGTERM");
  await watcher.finished;
  isReleased = true;
  await until(
    async () => rig.exists("home/.local/state/evenkeel/panels/p/verdict.md") && !isAlive(rig.panelRecord().driver),
  );
  expect((await rig.cli(["retire", "--panel", "p"])).code).toBe(0);
  expect([readdirSync(rig.state("tasks")), readdirSync(rig.state("panels"))]).toEqual([[], []]);
  await rig.cli(["retire", "--restore", "--panel", "p"]);
  expect([await rig.outcome(), readdirSync(rig.state("tasks")).length]).toEqual(["complete", 3]);
});
