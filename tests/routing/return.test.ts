import { describe, expect, test } from "vitest";
import { A, B, BAD_KEY, bash, C, HOSTS, OVERLOADED, refusal, setUp, sleep, THROTTLED } from "../support/index.ts";

const brief = { policy: { classes: { strong: [A, B, C] }, fallback: { cooldown_seconds: 0 } } };
const COOLDOWN_MS = 1100;
const isSystem = ({ role }) => role === "system" || role === "developer";
const OK = { text: "ok" };

describe.each(HOSTS)("on %s", (host) => {
  test("the primary returns after each outage, at its thinking level, even through a model that has none", async () => {
    const rig = await setUp({ ...brief, models: [{ name: B, reasoning: false }] });
    rig.script(A, [OVERLOADED, OK, OVERLOADED]);
    const session = await rig.rpc(host, { args: ["--thinking", "high"] });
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
    const session = await rig.rpc(host);
    for (let prompt = 0; prompt < 3; prompt++) await session.prompt();
    expect(rig.asked()).toEqual([A, B, B, B]);
  });

  test("it returns between tool turns", async () => {
    const rig = await setUp(brief);
    rig.script(A, [THROTTLED, OK]);
    rig.script(B, (_, count) => (count < 20 ? bash("sleep 0.2") : OK));
    await rig.print(host);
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
    const session = await rig.rpc(host);
    await session.prompt();
    await session.choose(choice);
    await session.prompt();
    await sleep(COOLDOWN_MS);
    await session.prompt();
    expect(rig.asked()).toEqual(expected);
    expect(rig.record().drift).toBe(choice === A ? undefined : "manual");
  });

  test.each([
    ["a resume with no --model goes home", null, A],
    ["a resume that names the stand-in stays there", B, B],
  ])("%s", async (_, model, expected) => {
    const rig = await setUp(brief);
    rig.script(A, [THROTTLED, OK]);
    await rig.print(host);
    await sleep(COOLDOWN_MS);
    await rig.print(host, { model, args: ["--continue"] });
    expect(rig.asked()).toEqual([A, B, expected]);
    expect(rig.record().recorded).toBe(expected);
  });

  test("a restored primary that rejects the conversation gives way to the stand-in, without a loop", async () => {
    const rig = await setUp(brief);
    const rejected = refusal(400, "Invalid signature in thinking block");
    rig.script(A, [THROTTLED, rejected]);
    rig.script(B, [OK, OK, rejected]);
    const session = await rig.rpc(host);
    await session.prompt();
    await sleep(COOLDOWN_MS);
    await session.prompt();
    await session.prompt();
    expect(rig.asked()).toEqual([A, B, A, B, B, C]);
  });

  test("a primary that can no longer hold the conversation is not restored", async () => {
    const rig = await setUp({ ...brief, models: [{ name: A, contextWindow: 30_000 }] });
    rig.script(A, THROTTLED);
    rig.script(B, { text: "long", inputTokens: 90_000 });
    const session = await rig.rpc(host);
    await session.prompt();
    await sleep(COOLDOWN_MS);
    await session.prompt();
    expect(rig.asked()).toEqual([A, B, B]);
  });

  test("the system prompt names the model that is being asked, after a hop and after the return", async () => {
    const rig = await setUp(brief);
    rig.script(A, [THROTTLED, OK]);
    rig.script(B, bash("sleep 1.2"));
    await rig.print(host);
    const names = ({ body }) =>
      /\b(strong|equal)\b/.exec(JSON.stringify(body.messages.filter(isSystem).at(-1)).match(/[Mm]odel:? \S+/g))?.[1];
    expect(rig.asked()).toEqual([A, B, A]);
    // The oldest Pi names no model.
    expect(rig.requests.map(names)).toEqual(
      names(rig.requests[0]) ? ["strong", "equal", "strong"] : Array(3).fill(undefined),
    );
  });

  test("after a brief 503 and a later 401 from the stand-in, the primary answers", async () => {
    const rig = await setUp({ policy: { fallback: { cooldown_seconds: 60 } } });
    rig.script(A, [OVERLOADED, OK]);
    rig.script(B, [OK, BAD_KEY]);
    const session = await rig.rpc(host);
    await session.prompt();
    await session.prompt();
    expect(rig.asked()).toEqual([A, B, B, A]);
    expect(await rig.status()).toBe(`state: idle · model: ${A}`);
  });

  test("a worker that no longer fits the primary does not keep the others from probing it", async () => {
    const rig = await setUp({ ...brief, models: [{ name: A, contextWindow: 30_000 }] });
    rig.script(A, [THROTTLED, OK]);
    rig.script(B, { text: "long", inputTokens: 90_000 });
    const large = await rig.rpc(host);
    await large.prompt();
    await sleep(COOLDOWN_MS);
    await large.prompt();
    await rig.print(host, { env: { EVENKEEL_TASK: "small" } });
    expect(rig.asked()).toEqual([A, B, B, A]);
  });
});
