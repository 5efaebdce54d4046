import { describe, expect, test } from "vitest";
import { APIS } from "../../../cli/lab/wire.ts";
import { A, B, BAD_KEY, OVERLOADED, refusal, retryAfter, setUp, sleep, THROTTLED, W } from "../../support/index.ts";

const thenAnswers = [OVERLOADED, OVERLOADED, { text: "recovered" }];

describe.each(APIS)("over %s", (api) => {
  test.each([
    ["429", THROTTLED, [A, B]],
    ["503", OVERLOADED, [A, B]],
    ["a quota that reads like an overflow", refusal(429, "Too many tokens per day"), [A, B]],
    ["500, after one retry in place", refusal(500, "Internal error"), [A, A, B]],
    ["a dropped connection, after one retry in place", { end: "drop" }, [A, A, B]],
    [
      "an overload inside a 200",
      { status: 200, body: { type: "error", error: { type: "overloaded_error", message: "Overloaded" } } },
      [A, B],
    ],
  ])("omp hops at once on %s", async (_, failure, expected) => {
    const rig = await setUp({ models: [{ name: A, api }] });
    rig.script(A, failure);
    expect((await rig.print("omp", { args: await rig.hopping("omp") })).code).toBe(0);
    expect(rig.asked()).toEqual(expected);
  });
});

test("it works over omp's own transport for Anthropic", async () => {
  const primary = "anthropic/strong";
  const rig = await setUp({
    models: [{ name: primary, api: "anthropic-messages" }],
    policy: { classes: { strong: [primary, B] } },
  });
  rig.script(primary, OVERLOADED);
  await rig.print("omp", { args: await rig.hopping("omp"), model: primary });
  expect(rig.asked()).toEqual([primary, B]);
});

test("the real error and the real cooldown survive, and the fleet hears of them", async () => {
  const rig = await setUp();
  rig.script(A, [retryAfter(3), { text: "back" }]);
  const session = await rig.rpc("omp", { args: await rig.hopping("omp") });
  await session.prompt();
  await session.prompt();
  expect(session.events.find(({ type }) => type === "auto_retry_start").errorMessage).toMatch(
    /^429 .*Rate limit reached.* retry-after-ms=3000$/,
  );
  expect(await rig.cooldowns()).toMatchObject([{ model: A, kind: "rate_limit", stated: true }]);
  await sleep(3000);
  await session.prompt();
  expect(rig.asked()).toEqual([A, B, B, A]);
  expect(await rig.cooldowns()).toEqual([]);
});

test.each([
  ["it is switched off", { fallback: { fast_path: false } }, { [A]: [B] }],
  ["the next hop is not an equal", {}, { [A]: [W, B] }],
  ["there is no next hop", {}, { [A]: [] }],
  ["the equal is unknown to omp", { classes: { strong: [A, "b/missing"] } }, { [A]: ["b/missing"] }],
  ["omp's fallback is off", {}, { [A]: [B] }, false],
])("a brief 503 is left to the transport when %s", async (_, policy, fallbackChains, modelFallback = true) => {
  const rig = await setUp({ policy });
  rig.configure("omp", { retry: { fallbackChains, modelFallback } });
  rig.script(A, thenAnswers);
  expect((await rig.print("omp")).stdout).toBe("recovered\n");
  expect(rig.asked()).toEqual([A, A, A]);
});

test("a brief 503 does not end the run when the equal turns out to be broken", async () => {
  const rig = await setUp();
  rig.script(A, thenAnswers);
  rig.script(B, BAD_KEY);
  expect((await rig.print("omp", { args: await rig.hopping("omp") })).stdout).toBe("recovered\n");
  expect(rig.asked()).toEqual([A, B, A, A]);
});

test("a summary request to the same model keeps its retries", async () => {
  const rig = await setUp();
  rig.configure("omp", { compaction: { keepRecentTokens: 10 }, retry: { fallbackChains: { [A]: [B] } } });
  rig.script(A, [
    { text: "one" },
    { text: "two" },
    OVERLOADED,
    OVERLOADED,
    OVERLOADED,
    OVERLOADED,
    { text: "summary" },
  ]);
  const session = await rig.rpc("omp");
  await session.prompt("first ".repeat(200));
  await session.prompt("second ".repeat(200));
  expect((await session.send("compact")).success).toBe(true);
  expect(new Set(rig.asked())).toEqual(new Set([A]));
});

test("the overlay makes a silent stream fail over", async () => {
  const rig = await setUp({ policy: { fallback: { timeout_seconds: 1 } } });
  rig.script(A, { end: "stall" });
  expect((await rig.print("omp", { args: await rig.hopping("omp") })).stdout).toBe(`answer from ${B}\n`);
});
