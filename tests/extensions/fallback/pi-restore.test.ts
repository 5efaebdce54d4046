import { expect, test } from "vitest";
import { A, B, bash, C, OVERLOADED, refusal, setUp, sleep, THROTTLED } from "../../support/index.ts";

const brief = { policy: { classes: { strong: [A, B, C] }, fallback: { cooldown_seconds: 0 } } };
const COOLDOWN_MS = 1100;
const OK = { text: "ok" };

test("the primary returns after each outage, at its thinking level, even through a model that has none", async () => {
  const rig = await setUp({ ...brief, models: [{ name: B, reasoning: false }] });
  rig.script(A, [OVERLOADED, OK, OVERLOADED]);
  const session = await rig.rpc("pi", { args: ["--thinking", "high"] });
  await session.prompt();
  await sleep(COOLDOWN_MS);
  await session.prompt();
  expect(await rig.status()).toBe(`state: idle · model: ${A}`);
  await session.prompt();
  expect(rig.asked()).toEqual([A, B, A, A, B]);
  expect(rig.requests[2].body.reasoning_effort).toBe("high");
});

test("the primary is not asked during its cooldown", async () => {
  const rig = await setUp();
  rig.script(A, refusal(400, "You have reached your API usage limits."));
  const session = await rig.rpc("pi");
  for (let prompt = 0; prompt < 3; prompt++) await session.prompt();
  expect(rig.asked()).toEqual([A, B, B, B]);
});

test("it returns between tool turns", async () => {
  const rig = await setUp(brief);
  rig.script(A, [THROTTLED, OK]);
  rig.script(B, (_, count) => (count < 20 ? bash("sleep 0.2") : OK));
  await rig.print("pi");
  expect(rig.asked().at(-1)).toBe(A);
  expect(rig.asked().length).toBeLessThan(12);
});

test.each([
  ["the primary", A, [A, B, A, A]],
  ["the stand-in itself", B, [A, B, B, B]],
  ["another model", C, [A, B, C, C]],
])("choosing %s by hand wins, and cancels the restore", async (_, choice, expected) => {
  const rig = await setUp(choice === A ? {} : brief);
  rig.script(A, [THROTTLED, OK]);
  const session = await rig.rpc("pi");
  await session.prompt();
  await session.choose(choice);
  await session.prompt();
  await sleep(COOLDOWN_MS);
  await session.prompt();
  expect(rig.asked()).toEqual(expected);
});

test.each([
  ["a resume with no --model goes home", null, A],
  ["a resume that names the stand-in stays there", B, B],
])("%s", async (_, model, expected) => {
  const rig = await setUp(brief);
  rig.script(A, [THROTTLED, OK]);
  await rig.print("pi");
  await sleep(COOLDOWN_MS);
  await rig.print("pi", { model, args: ["--continue"] });
  expect(rig.asked()).toEqual([A, B, expected]);
  expect(rig.record().recorded).toBe(expected);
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

test("a restored primary that rejects the conversation gives way to the stand-in, without a loop", async () => {
  const rig = await setUp(brief);
  const rejected = refusal(400, "Invalid signature in thinking block");
  rig.script(A, [THROTTLED, rejected]);
  rig.script(B, [OK, OK, rejected]);
  const session = await rig.rpc("pi");
  await session.prompt();
  await sleep(COOLDOWN_MS);
  await session.prompt();
  await session.prompt();
  expect(rig.asked()).toEqual([A, B, A, B, B]);
});

test("a primary that can no longer hold the conversation is not restored", async () => {
  const rig = await setUp({ ...brief, models: [{ name: A, contextWindow: 30_000 }] });
  rig.script(A, THROTTLED);
  rig.script(B, { text: "long", inputTokens: 90_000 });
  const session = await rig.rpc("pi");
  await session.prompt();
  await sleep(COOLDOWN_MS);
  await session.prompt();
  expect(rig.asked()).toEqual([A, B, B]);
});

test("the system prompt names the model that is being asked, after a hop and after the return", async () => {
  const rig = await setUp(brief);
  rig.script(A, [THROTTLED, OK]);
  const session = await rig.rpc("pi");
  await session.prompt();
  await sleep(COOLDOWN_MS);
  await session.prompt();
  expect(rig.requests.map(({ raw }) => /powered by the model (\w+)/.exec(raw)[1])).toEqual([
    "strong",
    "equal",
    "strong",
  ]);
});

test("a worker that no longer fits the primary does not keep the others from probing it", async () => {
  const rig = await setUp({ ...brief, models: [{ name: A, contextWindow: 30_000 }] });
  rig.script(A, [THROTTLED, OK]);
  rig.script(B, { text: "long", inputTokens: 90_000 });
  const large = await rig.rpc("pi");
  await large.prompt();
  await sleep(COOLDOWN_MS);
  await large.prompt();
  await rig.print("pi", { env: { EVENKEEL_TASK: "small" } });
  expect(rig.asked()).toEqual([A, B, B, A]);
});
