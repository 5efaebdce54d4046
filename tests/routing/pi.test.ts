import { expect, test } from "vitest";
import { A, B, BAD_KEY, C, setUp, sleep, THROTTLED } from "../support/index.ts";
import { runTask } from "../support/sessions.ts";

const brief = { policy: { fallback: { cooldown_seconds: 0 } } };
const COOLDOWN_MS = 1100;
const OK = { text: "ok" };

test("Pi's fallback.json works with no policy at all", async () => {
  const rig = await setUp({ policy: null });
  rig.write("home/.pi/agent/fallback.json", { enabled: true, fallback_models: [C], cooldown_seconds: "soon" });
  rig.script(A, BAD_KEY);
  expect((await rig.print("pi")).stderr).toMatch(/fallback\.json:6: cooldown_seconds: must be a number/);
  expect(rig.asked()).toEqual([A, C]);
});

test("it returns after a reload", async () => {
  const rig = await setUp(brief);
  const reloader = rig.write(
    "reload.mjs",
    `export default (pi) => pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });`,
  );
  rig.script(A, [THROTTLED, OK]);
  const session = await rig.rpc("pi", { args: ["-e", reloader] });
  await session.prompt();
  await session.send("prompt", { message: "/again" });
  await sleep(COOLDOWN_MS);
  expect(rig.record()).toMatchObject({ model: B, recorded: A, drift: "fallback" });
  await session.prompt();
  expect(rig.asked()).toEqual([A, B, A]);
});

test.each([
  [[], true],
  [["fallback"], false],
])("Anthropic is invited to answer with other models only by the bare host (%s)", async (load, invited) => {
  const compat = {
    allowedFallbackModels: [
      { provider: "a", model: "weak", cost: { input: 1, output: 1, cacheRead: 0, cacheWrite: 0 } },
    ],
  };
  const rig = await setUp({ models: [{ name: A, api: "anthropic-messages", compat }] });
  await rig.print("pi", { load });
  expect("fallbacks" in rig.requests[0].body).toBe(invited);
});

test.each([
  ["another extension, and not evenkeel", ["other.mjs"], true],
  ["evenkeel too", ["other.mjs", "evenkeel.mjs"], false],
  ["nothing", [], false],
])("with %s installed, `run` warns of unprotected subagents: %s %s", async (_, installed, warns) => {
  const rig = await setUp();
  rig.configure("pi", { extensions: installed.map((file) => rig.write(file, "export default () => {};")) });
  expect((await runTask(rig, "pi")).stderr.includes("pi install")).toBe(warns);
});

test("a run that a tool ends on purpose is a finish", async () => {
  const rig = await setUp();
  const finish = `export default (pi) => pi.registerTool({ name: "finish", label: "Finish", description: "Ends the run",
    parameters: { type: "object", properties: {} }, execute: async () => ({ content: [], terminate: true }) });`;
  rig.script(A, { tool: { name: "finish", args: {} } });
  expect((await rig.print("pi", { args: ["-e", rig.write("finish.mjs", finish)] })).code).toBe(0);
  expect([rig.asked(), rig.record().state]).toEqual([[A], "ended"]);
});
