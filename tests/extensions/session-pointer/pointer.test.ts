import { join } from "shlex";
import { describe, expect, test } from "vitest";
import { A, bash, C, HOSTS, openTui, setUp, sleep, until } from "../../support/index.ts";
import { pointerOf, resume, runArgs, runRpc } from "../../support/sessions.ts";

describe.each(HOSTS)("on %s", (host) => {
  test("under a plain -e, the pointer is there before the first request, and a relaunch keeps the old one", async () => {
    const rig = await setUp();
    const launch = (dir: string) => ({ load: ["session-pointer"], args: ["--session-dir", rig.path(dir)] });
    let early = {};
    rig.script(A, (_, count) => {
      if (count === 0) early = pointerOf(rig);
      return { text: "ok" };
    });
    await rig.print(host, launch("first"), "the marker");
    const { file, id } = pointerOf(rig);
    expect(early).toMatchObject({ host, dir: rig.path("first"), file, id, cwd: rig.path("work"), model: A });

    await rig.print(host, launch("second"), "something else");
    rig.write(pointerOf(rig).file.replace(rig.path(), ""), "");
    expect((await resume(rig)).stderr).toContain(file);
    await rig.cli(["adopt", "t", file]);
    await resume(rig);
    expect(rig.requests[2].raw).toContain("the marker");
  });

  test("it follows a new session, a switch back and a fork", async () => {
    const rig = await setUp();
    const session = await runRpc(rig, host);
    const current = async () => (await session.send("get_state")).data.sessionFile;
    const files = new Set();
    const followed = async () => {
      expect(pointerOf(rig).file).toBe(await current());
      files.add(await current());
    };
    await session.prompt("the marker");
    await session.prompt("abandoned");
    const first = await current();
    await session.send("new_session");
    await followed();
    await session.send("switch_session", { sessionPath: first });
    await followed();
    const { messages } = (await session.send(host === "pi" ? "get_fork_messages" : "get_branch_messages")).data;
    await session.send(host === "pi" ? "fork" : "branch", { entryId: messages[1].entryId });
    await followed();
    await session.prompt("forked");
    await session.close();
    await resume(rig);
    expect(files.size).toBe(3);
    expect(rig.requests.at(-1).raw).toMatch(/the marker.*forked/);
    expect(rig.requests.at(-1).raw).not.toContain('"abandoned"');
  });

  test("a descendant host that outlives the owner leaves the pointer and the record alone", async () => {
    const rig = await setUp();
    const child = join([...rig.command("pi", { model: C }), "-p", "hi"]);
    rig.script(A, [bash(`env | grep ^EVENKEEL_ > inherited`), { text: "done" }]);
    await rig.cli(runArgs(host, "-p", "go"));
    const before = [pointerOf(rig), rig.record()];
    await rig.run(["sh", "-c", `env $(cat inherited) ${child}`]);
    expect(rig.asked()).toContain(C);
    expect([pointerOf(rig), rig.record()]).toEqual(before);
  });
});

test("on omp, it follows /move, and a resume then asks for an explicit choice", async () => {
  const rig = await setUp();
  rig.write("elsewhere/file", "");
  const tui = await openTui(rig, "omp", { command: rig.cliCommand(runArgs("omp", "--no-title")) });
  await tui.type("the marker");
  await tui.shows("answer from");
  await tui.type(`/move ${rig.path("elsewhere")}`);
  await sleep(500);
  await tui.key("Enter"); // The first only accepts the completion.
  await tui.shows("Moved");
  await tui.type("again");
  await until(() => pointerOf(rig).cwd === rig.path("elsewhere"));
  expect(pointerOf(rig)).toMatchObject({ dir: rig.state("tasks/t/sessions"), written: true });
  expect(await rig.status()).toContain("not directly in the approved directory");
});
