// A host's ways of starting over without being a new task.
import { describe, expect, test } from "vitest";
import {
  A,
  B,
  BAD_KEY,
  C,
  HOSTS,
  openTerminal,
  openTui,
  retryAfter,
  setUp,
  sleep,
  until,
  W,
} from "../support/index.ts";
import { pointerOf, runArgs, runTask } from "../support/sessions.ts";

const events = async (rig) =>
  JSON.parse((await rig.cli(["log", "t", "--json"])).stdout).events.map(({ event }) => event);

async function onItsStandIn(host, failure) {
  const rig = await setUp({ policy: { classes: { strong: [A, B, C] } }, probed: true });
  rig.configure("omp", { retry: { fallbackChains: { default: [W] } } });
  rig.script(A, failure);
  rig.script(B, (_, count) => ({ text: `reply ${count}` }));
  const tui = await openTui(rig, host, {
    command: rig.cliCommand(runArgs(host, ...(host === "omp" ? ["--no-title"] : []))),
    env: { EVENKEEL_TASK: undefined },
  });
  await tui.type("the marker");
  await tui.shows("reply 0");
  await until(() => rig.record().state === "idle");
  return { rig, tui };
}

async function expectSameTask(rig, tui) {
  // A host that is still reloading drops what is typed.
  await until(
    async () =>
      (await tui.screen()).includes("second-prompt") ||
      void (await tui.write("second-prompt ").then(() => sleep(1000))),
    tui.screen,
  );
  await tui.key("Enter");
  await tui.shows("reply 1");
  await until(() => rig.record().state === "idle");
  expect([rig.asked(), pointerOf(rig).model]).toEqual([[A, B, B], A]);
  expect(rig.requests.at(-1).raw).toContain("the marker");
  expect(JSON.parse((await rig.cli(["status", "--json"])).stdout)).toMatchObject([
    { task: "t", state: "idle", model: B, recorded: A, drift: "fallback" },
  ]);
}

describe.each(HOSTS)("on %s", (host) => {
  test("/reload keeps the task, its primary and its stand-in, and failover goes on working", async () => {
    const { rig, tui } = await onItsStandIn(host, BAD_KEY);
    for (const _ of [1, 2]) {
      const before = (await events(rig)).length;
      await tui.enter("/reload");
      await until(async () => (await events(rig)).length > before, tui.screen);
      await until(async () => /reloaded/i.test(await tui.screen()), tui.screen);
    }
    await expectSameTask(rig, tui);
    expect([await rig.cooldowns(), (await events(rig)).includes("ended")]).toEqual([[], false]);
    rig.script(B, BAD_KEY);
    await tui.type("once more");
    await tui.shows(`answer from ${C}`);
    expect(rig.asked().slice(3)).toEqual([B, C]);
  });
});

describe("on omp", () => {
  test("a reload puts back every method that was wrapped", async () => {
    const rig = await setUp();
    const looking = `export default (api) => api.on("session_start", (_, ctx) => {
      const { session } = api.pi.AgentRegistry.global().list().find(({ kind }) => kind === "main");
      const { agent, sessionManager, modelRegistry } = session;
      const parts = [agent.streamFn, sessionManager.appendModelChange, modelRegistry.getApiKey, modelRegistry.resolver,
        session.waitForUser];
      globalThis.first ??= { parts };
      const changed = parts.filter((part, index) => part !== first.parts[index]).length;
      process.getBuiltinModule("node:fs").appendFileSync("changed", changed + "\\n");
    });`;
    const args = ["-e", rig.write("look.mjs", looking), "-e", rig.bundle("suite")];
    const tui = await openTui(rig, "omp", { load: [], args });
    await tui.enter("/reload");
    await until(() => rig.read("work/changed").split("\n").length === 3, tui.screen);
    expect(rig.read("work/changed")).toBe("0\n0\n");
  });

  test("/restart keeps the task, its primary and its stand-in", async () => {
    const { rig, tui } = await onItsStandIn("omp", retryAfter(3600));
    await tui.enter("/restart");
    await until(async () => (await events(rig)).includes("resumed") && rig.record().state === "idle", tui.screen);
    await tui.shows("reply 0");
    await expectSameTask(rig, tui);
  });

  test("a terminal's restore, with the same arguments and none of the variables, is still the task", async () => {
    const rig = await setUp();
    const env = { EVENKEEL_HOME: rig.path("elsewhere") };
    rig.script(A, retryAfter(3600));
    await rig.cli(runArgs("omp", "-p", "the marker"), { env });
    const line = (await rig.cli(["resume", "t", "--print"], { env })).stdout.trim();
    const restore = line.replace(/(EVENKEEL_\w+=\S+ )+/, "exec ").replace(" --resume ", " --restore ");
    const tui = await openTerminal(rig, ["sh", "-c", restore], { env: { EVENKEEL_TASK: undefined } });
    const status = async () => JSON.parse((await rig.cli(["status", "--json"], { env })).stdout);
    await until(async () => (await status())[0].state === "idle", tui.screen);
    expect(await status()).toMatchObject([{ task: "t", recorded: A, alive: true }]);
    expect((await rig.cli(["resume", "t"], { env })).stderr).toContain("is in use");
  });

  test("a resume never opens the file that a second writer was diverted to", async () => {
    const rig = await setUp();
    await runTask(rig, "omp");
    const { file } = pointerOf(rig);
    const owner = await rig.rpc("omp", { args: ["--resume", file] });
    await owner.prompt("mine");
    await rig.print("omp", { load: [], args: ["--resume", file] }, "an intruder");
    owner.kill();
    await owner.finished;
    const asked = rig.requests.length;
    const refused = await rig.cli(["resume", "t", "--", "-p", "go on"]);
    expect(refused).toMatchObject({ code: 3, stderr: expect.stringContaining("evenkeel adopt t ") });
    expect([rig.requests.length, pointerOf(rig).file]).toEqual([asked, file]);
  });

  test("`run` says itself why it cannot go with --no-tools", async () => {
    const rig = await setUp();
    const stderr = expect.stringMatching(/^evenkeel: omp cannot load evenkeel beside --no-tools.*\n$/);
    expect(await runTask(rig, "omp", "--no-tools")).toMatchObject({ code: 2, stderr });
  });
});
