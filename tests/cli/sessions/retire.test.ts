import { existsSync, symlinkSync } from "node:fs";
import { expect, test } from "vitest";
import { setUp } from "../../support/index.ts";
import { pointerOf, runTask } from "../../support/sessions.ts";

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

test("--force deletes only under the task's own folder", async () => {
  const rig = await setUp();
  await rig.print("pi", { args: ["--session-dir", rig.path("mine")] });
  const { file } = pointerOf(rig);
  symlinkSync(rig.path("mine"), rig.state("tasks/t/sessions"));
  expect((await rig.cli(["retire", "t", "--force"])).code).toBe(0);
  expect([existsSync(rig.state("tasks/t")), existsSync(file)]).toEqual([false, true]);
});
