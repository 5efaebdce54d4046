import { describe, expect, test } from "vitest";
import {
  A,
  B,
  BAD_KEY,
  bash,
  C,
  HOSTS,
  openTui,
  refusal,
  retryAfter,
  setUp,
  THROTTLED,
  until,
} from "../support/index.ts";

const OK = { text: "ok" };
const alone = (fallback = {}) => ({ policy: { classes: { strong: [A] }, fallback } });
const gaps = (requests) => requests.slice(1).map(({ at }, index) => at - requests[index].at);

describe.each(HOSTS)("on %s", (host) => {
  test("-p waits visibly for the earliest stated reset, and carries on", async () => {
    const rig = await setUp();
    rig.script(A, [retryAfter(2), OK]);
    rig.script(B, retryAfter(60));
    const run = rig.print(host);
    await until(() => rig.record().state === "waiting");
    expect(Date.parse(rig.record().until) - Date.now()).toBeLessThan(2100);
    expect(await run).toMatchObject({ code: 0, stdout: "ok\n" });
    expect(rig.asked()).toEqual([A, B, A]);
    expect(rig.requests[2].at - rig.requests[0].at).toBeGreaterThanOrEqual(2000);
  });

  test("a wait stated as an HTTP date is kept to", async () => {
    const rig = await setUp(alone());
    rig.script(A, (_, count) => (count ? OK : retryAfter(new Date(Date.now() + 4000).toUTCString())));
    await rig.print(host);
    expect(gaps(rig.requests)[0]).toBeGreaterThanOrEqual(2900);
  });

  test("with no stated wait it probes after 2 and 4 s, and stops with the real error when the budget ends", async () => {
    const rig = await setUp(alone({ max_wait_seconds: 7 }));
    rig.script(A, refusal(429, "You exceeded your current quota"));
    const run = await rig.print(host);
    expect(run.code).toBe(1);
    expect(run.stderr).toMatch(/^429:? .*exceeded your current quota/m);
    expect(gaps(rig.requests).map((gap, index) => gap >= 2000 * 2 ** index)).toEqual([true, true]);
  });

  test("the budget is for one outage: an answer refills it, and so does the next prompt", async () => {
    const rig = await setUp(alone({ max_wait_seconds: 1.5 }));
    rig.script(A, [retryAfter(1), bash("true"), retryAfter(1), retryAfter(1), retryAfter(1), OK]);
    const session = await rig.rpc(host);
    await session.prompt();
    expect([rig.requests.length, rig.record().state]).toEqual([4, "failed"]);
    await session.prompt();
    expect([rig.requests.length, rig.record().state]).toEqual([6, "idle"]);
  });

  test("when every reset is too late it stops at once, and records the earliest", async () => {
    const rig = await setUp({ policy: { fallback: { max_wait_seconds: 300 } } });
    const spent = (seconds: number) => ({
      status: 429,
      body: { error: { type: "usage_limit_reached", message: "Usage limit reached", resets_in_seconds: seconds } },
    });
    rig.script(A, spent(13_872));
    rig.script(B, spent(50_000));
    expect((await rig.print(host)).code).toBe(1);
    expect(rig.asked()).toEqual([A, B]);
    expect(rig.record().state).toBe("failed");
    expect((Date.parse(rig.record().until) - Date.now()) / 1000).toBeCloseTo(13_872, -2);
  });

  test("when no failure can heal it stops at once, and the real error stands", async () => {
    const rig = await setUp({ policy: { classes: { strong: [A, B, C] } } });
    rig.script(A, BAD_KEY);
    rig.script(B, refusal(404, "No such model"));
    rig.script(C, refusal(429, "Your team is out of credits"));
    expect((await rig.print(host)).code).toBe(1);
    expect(rig.asked()).toEqual([A, B, C]);
    expect(rig.record().error).toMatch(/^429:? Your team is out of credits$/);
  });

  test("an abort cancels the wait, and is no failure", async () => {
    const rig = await setUp(alone());
    rig.script(A, retryAfter(200));
    const session = await rig.rpc(host);
    const run = session.prompt();
    await until(() => rig.record().state === "waiting");
    await session.send("abort");
    await run;
    await until(() => !["working", "waiting"].includes(rig.record().state));
    expect([rig.record().state, rig.record().error]).toEqual(["idle", undefined]);
    expect(rig.asked()).toEqual([A]);
  });

  test("choosing a model ends the wait", async () => {
    const rig = await setUp(alone());
    rig.script(A, retryAfter(200));
    const session = await rig.rpc(host);
    const run = session.prompt();
    await until(() => rig.record().state === "waiting");
    await session.choose(C);
    await run;
    expect(rig.asked()).toEqual([A, C]);
  });

  test("the TUI shows the wait, and Esc cancels it", async () => {
    const rig = await setUp(alone());
    rig.script(A, retryAfter(200));
    const tui = await openTui(rig, host);
    await tui.type("hello");
    await tui.shows("waiting · rate limit · reset in ");
    await tui.key("Escape");
    await until(() => rig.record().state === "idle");
    expect([rig.asked(), (await rig.cli(["status", "--check"])).code]).toEqual([[A], 0]);
  });

  test("when every route drops, it ends on the primary with no cooldown", async () => {
    const rig = await setUp({ policy: { fallback: { max_wait_seconds: 0 } } });
    for (const model of [A, B]) rig.script(model, { end: "drop" });
    expect((await rig.print(host)).code).toBe(1);
    expect(rig.asked()).toEqual([A, A, B, B]);
    expect(rig.record()).toMatchObject({ state: "failed", model: A });
    expect(await rig.cooldowns()).toEqual([]);
  });

  test("settings of 0 and a stated wait of 0 make no loop", async () => {
    const rig = await setUp({ policy: { fallback: { cooldown_seconds: 0, max_wait_seconds: 0 } } });
    rig.script(A, retryAfter(0));
    rig.script(B, THROTTLED);
    expect((await rig.print(host)).code).toBe(1);
    expect(rig.asked()).toEqual([A, B]);
  });

  test("a short stated wait is preferred to an equal that is too small", async () => {
    const rig = await setUp({ models: [{ name: B, contextWindow: 32_000 }] });
    rig.script(A, [{ text: "long", inputTokens: 100_000 }, retryAfter(1), OK]);
    const session = await rig.rpc(host);
    await session.prompt();
    await session.prompt();
    expect(rig.asked()).toEqual([A, A, A]);
  });

  test.each([
    ["a bad key", BAD_KEY],
    ["a long limit", retryAfter(3600)],
  ])("a stop on %s strands no queued follow-up, and lets the host retry nothing", async (_, failure) => {
    const rig = await setUp(alone({ max_wait_seconds: 300 }));
    rig.script(A, [{ ...failure, delayMs: 500 }, OK]);
    const session = await rig.rpc(host);
    await session.send("prompt", { message: "first" });
    await until(() => rig.requests.length);
    await session.send("follow_up", { message: "the queued prompt" });
    await until(() => rig.requests.length > 1 && rig.record().state === "idle");
    expect(rig.requests.map(({ raw }) => raw.includes("the queued prompt"))).toEqual([false, true]);
    expect(session.events.filter(({ type }) => type === "auto_retry_start")).toEqual([]);
  });

  test("a class that is all limited while on the stand-in shows as waiting", async () => {
    const rig = await setUp();
    rig.script(A, [retryAfter(100), OK]);
    rig.script(B, [bash("true"), retryAfter(200)]);
    const run = rig.print(host);
    await until(() => rig.record().state === "waiting");
    await rig.cli(["cooldowns", A, "--clear"]);
    expect((await run).code).toBe(0);
    expect(rig.asked()).toEqual([A, B, B, A]);
  });
});
