// omp's own features beside evenkeel: each goes on working, and none takes the conversation out of the class.
import { expect, test } from "vitest";
import { processesWithHome } from "../../cli/lab/stragglers.ts";
import { A, B, BAD_KEY, bash, C, openRig, openTui, setUp, until, W } from "../support/index.ts";

const OK = { text: "ok" };
const TO_WEAK = { fallbackChains: { default: [W], [A]: [W] } };
const repeating = { text: Array(400).fill("I will say this again and again and again. "), gapMs: 1 };

test("two replies in a row that omp cuts and continues are no failure", async () => {
  const outcomes = [];
  for (const load of [[], ["suite"]]) {
    const rig = await setUp();
    rig.script(A, [repeating, bash("true"), repeating, OK]);
    const { code, stdout } = await rig.print("omp", { load });
    outcomes.push([code, stdout.endsWith("ok\n"), rig.asked(), await rig.cooldowns()]);
  }
  expect(outcomes).toEqual(Array(2).fill([0, true, [A, A, A, A], []]));
});

test("omp's cost cap, met as a request is about to go out, is no provider's failure", async () => {
  const rig = await setUp();
  // The spending of a request on the side lands after omp's loop has checked the cap.
  const spending = `export default (api) => api.on("before_agent_start", () => {
    const { session } = api.pi.AgentRegistry.global().list().find(({ kind }) => kind === "main");
    const send = session.agent.streamFn;
    session.agent.streamFn = async (...request) => {
      await session.runEphemeralTurn({ promptText: "an aside" });
      return send(...request);
    };
  });`;
  rig.script(A, { ...OK, inputTokens: 50_000 });
  const run = await rig.print("omp", { args: ["-e", rig.write("spend.mjs", spending), "--max-cost", "0.01"] });
  expect([run.code, rig.asked(), await rig.cooldowns()]).toEqual([3, [A], []]);
  expect(run.stderr).not.toContain("evenkeel:");
});

test.each([
  [["suite"], A],
  [[], W],
])("usage-aware fallback does not leave the class (%s)", async (load, expected) => {
  const rig = await setUp();
  const retry = { ...TO_WEAK, usageAwareFallback: true, usageReservePolicy: "auto" };
  rig.configure("omp", { retry });
  const nearlySpent = `export default (api) => api.on("session_start", (_, { modelRegistry: { authStorage } }) => {
    authStorage.health.model = async (provider) => ({ state: provider === "a" ? "depleted" : "healthy", accounts: [] });
  });`;
  await rig.print("omp", { load, args: ["-e", rig.write("usage.mjs", nearlySpent)] });
  expect(rig.asked()).toEqual([expected]);
});

test.each([
  [["suite"], false],
  [[], true],
])("server-side fallback invites no other model (%s)", async (load, invites) => {
  const model = "anthropic/claude-fable-5";
  const rig = await setUp({ models: [{ name: model, builtIn: {} }], policy: { classes: { strong: [model, B] } } });
  rig.configure("omp", { providers: { anthropic: { serverSideFallback: true } } });
  expect((await rig.print("omp", { load, model })).code).toBe(0);
  expect("fallbacks" in rig.requests[0].body).toBe(invites);
});

test("an advisor keeps its own model, and its failure moves nothing and rests nothing", async () => {
  const rig = await setUp();
  rig.configure("omp", { modelRoles: { advisor: C }, advisor: { enabled: true } });
  rig.script(A, [bash("true"), BAD_KEY]);
  rig.script(C, BAD_KEY);
  const session = await rig.rpc("omp");
  await session.prompt();
  await until(() => rig.asked().includes(C));
  expect(rig.asked().filter((model) => model !== C)).toEqual([A, A, B]);
  expect([rig.record().model, rig.record().state, await rig.cooldowns()]).toEqual([B, "idle", []]);
});

test("auto-learn's turn goes to the stand-in, like the work that it learns from", async () => {
  const rig = await setUp();
  rig.configure("omp", { retry: TO_WEAK, autolearn: { enabled: true, autoContinue: true, minToolCalls: 1 } });
  rig.script(A, BAD_KEY);
  rig.script(B, [bash("true"), OK]);
  await (await rig.rpc("omp")).prompt();
  await until(() => rig.requests.length === 4);
  expect([rig.asked(), rig.record().state]).toEqual([[A, B, B, B], "idle"]);
});

test.each([
  ["omp", [], { name: "eval", args: { language: "js", code: 'await tool.bash({ command: "echo ran >> log" })' } }],
  [
    "pi",
    ["--tools", "bash,codemode"],
    { name: "codemode", args: { code: 'await tools.bash({ command: "echo ran >> log" })' } },
  ],
])("on %s, a script that calls tools runs once across a hop", async (host, args, tool) => {
  const rig = await setUp();
  rig.configure("omp", { retry: TO_WEAK });
  rig.script(A, [{ tool }, BAD_KEY]);
  expect((await rig.print(host, { args })).stdout).toBe(`answer from ${B}\n`);
  expect([rig.asked(), rig.read("work/log")]).toEqual([[A, A, B], "ran\n"]);
});

test("in precise mode, a failure still reaches the equal and nothing else", async () => {
  const rig = await setUp();
  rig.configure("omp", { retry: TO_WEAK });
  rig.script(A, BAD_KEY);
  const tui = await openTui(rig, "omp");
  await tui.type("/precise do it well");
  await tui.shows(`answer from ${B}`);
  await until(() => rig.record().state === "idle");
  expect([new Set(rig.asked()), await tui.screen()]).toEqual([new Set([A, B]), expect.stringMatching(/precise/i)]);
});

test("a preset's model becomes the primary, and is held to its own class", async () => {
  const rig = await setUp({ policy: { classes: { strong: [A], other: [C, B] } } });
  rig.configure("omp", {
    retry: { fallbackChains: { default: [W] } },
    modelPresets: { quick: { modelRoles: { default: C } } },
  });
  rig.script(C, BAD_KEY);
  const tui = await openTui(rig, "omp");
  await tui.type("/modelpreset switch quick");
  await until(() => rig.record().drift === "manual", tui.screen);
  await tui.type("hello");
  await tui.shows(`answer from ${B}`);
  expect(rig.asked()).toEqual([C, B]);
});

test("the lab ends omp's daemon", async () => {
  const rig = await openRig();
  const session = await rig.rpc("omp");
  await session.prompt();
  session.kill();
  await session.finished;
  const left = () => processesWithHome(rig.env.HOME);
  expect(left()).not.toEqual([]);
  await rig.close();
  await until(() => left().length === 0, left, 1000);
});
