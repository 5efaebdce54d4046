// Readings, the ranking and money, with no host.
import * as fc from "fast-check";
import { describe, expect, test } from "vitest";
import { newsIn } from "../../../extensions/fallback/quota/signals.ts";
import { capHold, reserveHold } from "../../../shared/choice/money.ts";
import { rank } from "../../../shared/choice/rank.ts";
import { overageFor, windowsFor, withNews } from "../../../shared/choice/windows.ts";
import { isReading } from "../../../shared/state/quota.ts";
import { HOUR_MS, WEEK_MS } from "../../support/plans.ts";
import { holdsFor } from "../../support/unit.ts";

const NOW = Date.parse("2027-01-04T12:00:00Z");
const inHours = (hours: number) => `${NOW / 1000 + hours * 3600}`;
const prefixed = (prefix: string, fields: object) =>
  Object.fromEntries(Object.entries(fields).map(([name, value]) => [prefix + name, value]));
const unified = (fields: object) => prefixed("anthropic-ratelimit-unified-", fields);
const heard = (headers: object, model = "p/m", now = NOW) => newsIn({ model, isSuccess: true, headers }, now);
const summary = ({ windows, isOverage }) =>
  [
    ...windows.map(({ name, used, resetAt }) => `${name} ${+used.toFixed(3)} ${(resetAt - NOW) / 1000}`),
    isOverage,
  ].join();

const CODEX_WEEK = { "primary-used-percent": "100", "primary-window-minutes": "10080", "primary-reset-at": inHours(1) };
const COPILOT = "ent=300&ov=0.0&ovPerm=true&rst=2027-01-04T13%3A00%3A00Z&rem=";

test.each([
  [unified({ "5h-utilization": "0.42", "5h-reset": inHours(1) }), "5h 0.42 3600,false"],
  [prefixed("llm_provider-", unified({ "7d-utilization": "1.02", "7d-reset": inHours(1) })), "7d 1 3600,false"],
  [unified({ "overage-in-use": "True" }), "true"],
  [unified({ status: "rejected", "overage-status": "allowed_warning" }), "true"],
  [unified({ status: "allowed", "overage-status": "allowed" }), "false"],
  [
    prefixed("anthropic-ratelimit-input-tokens-", { limit: "400", remaining: "300", reset: "2027-01-04T12:00:30Z" }),
    "input-tokens 0.25 30,",
  ],
  [
    prefixed("X-RateLimit-", { "limit-tokens": "10", "remaining-tokens": "9", "reset-tokens": "6m0s" }),
    "tokens 0.1 360,",
  ],
  [
    prefixed("x-ratelimit-", {
      "limit-requests-day": "10",
      "remaining-requests-day": "5",
      "reset-requests-day": "45.5",
    }),
    "requests-day 0.5 45.5,",
  ],
  [prefixed("x-ratelimit-", { "limit-req-minute": "10", "remaining-req-minute": "5" }), "req-minute 0.5 NaN,"],
  [prefixed("x-codex-", CODEX_WEEK), "7d 1 3600,false"],
  [prefixed("x-codex-", { ...CODEX_WEEK, "credits-has-credits": "True" }), "7d 1 3600,true"],
  [
    { "x-quota-snapshot-premium_interactions": `${COPILOT}61.5`, "x-quota-snapshot-chat": "ent=-1&rem=0" },
    "premium_interactions 0.385 3600,false",
  ],
  [{ "x-quota-snapshot-premium_interactions": `${COPILOT}0` }, "premium_interactions 1 3600,true"],
  [{ "x-radius-credit-pool": "payg" }, "true"],
  [{ "x-litellm-key-spend": "50", "x-litellm-key-max-budget": "200" }, "budget 0.25 NaN,"],
  [{ "RateLimit-Policy": '"day";q=900;w=86400', RateLimit: '"day";r=450;t=600' }, "1d 0.5 600,"],
])("%j reads as %s", (headers, read) => {
  expect(summary(heard(headers))).toBe(read);
});

test.each([
  ["42", inHours(1)],
  ["", inHours(1)],
  ["-0.1", inHours(1)],
  ["0.4", inHours(-1)],
  ["0.4", inHours(1000)],
  ["0.4", "soon"],
])("a share of %j with a reset of %j is no reading", (used, reset) => {
  expect(heard(unified({ "5h-utilization": used, "5h-reset": reset })).windows).toEqual([]);
});

const EMPTY = { version: 1, provider: "p", account: "a", windows: [], at: NOW };

test("whatever a provider sends, the reading can be stored and ranked", async () => {
  const name = fc.constantFrom(
    ...Object.keys({
      ...prefixed("x-codex-", CODEX_WEEK),
      ...unified({ "0h-utilization": 0, "7d-utilization": 0, "7d-reset": 0 }),
    }),
    ...[
      "ratelimit",
      "ratelimit-policy",
      "x-quota-snapshot-constructor",
      "x-litellm-key-spend",
      "x-litellm-key-max-budget",
    ],
  );
  const value = fc.oneof(fc.string(), fc.double().map(String), fc.constantFrom("0", "1", "rem=5", inHours(2)));
  await holdsFor(
    fc.property(fc.dictionary(name, value), (headers) => {
      const reading = withNews(EMPTY, heard(headers), "p/m", NOW);
      expect(isReading(JSON.parse(JSON.stringify(reading)))).toBe(true);
      expect(rank([{ model: "p/m", windows: reading.windows, sessions: 0 }], {}, NOW)[0].why).not.toContain("NaN");
    }),
  );
});

test("a model's own window and overage are its alone, outlast other models' replies, and end at their reset", () => {
  const own = unified({ "7d_oi-utilization": "1", "7d_oi-reset": inHours(2), "overage-in-use": "true" });
  const first = withNews(EMPTY, heard(own, "p/large"), "p/large", NOW);
  const reading = withNews(first, heard(unified({ "5h-utilization": "0.1" })), "p/m", NOW);
  const seenBy = (model: string, now: number) => [
    windowsFor(model, reading, now).length,
    Boolean(overageFor(model, reading, now)),
  ];
  expect([seenBy("p/large", NOW), seenBy("p/m", NOW), seenBy("p/large", NOW + 2 * HOUR_MS)]).toEqual([
    [2, true],
    [1, false],
    [1, false],
  ]);
});

const week = (used: number, left = 0.5) => ({
  name: "7d",
  lengthMs: WEEK_MS,
  used,
  resetAt: NOW + left * WEEK_MS,
  at: NOW,
});
const hours = (used: number) => ({ name: "5h", lengthMs: 5 * HOUR_MS, used, at: NOW });

describe("of a and b", () => {
  test.each([
    ["with no readings, the policy's order decides", { sessions: 5 }, {}, {}, "a"],
    ["a limit for each minute is no reading", { windows: [{ lengthMs: 60_000, used: 1 }] }, {}, {}, "a"],
    ["more of the week wins", { windows: [week(0.6)] }, { windows: [week(0.5)] }, {}, "b"],
    [
      "a week that is about to reset is spent first",
      { windows: [week(0.1, 0.9)] },
      { windows: [week(0.7, 0.1)] },
      {},
      "b",
    ],
    ["five hours that are nearly full lose", { windows: [week(0.1), hours(0.97)] }, { windows: [week(0.8)] }, {}, "b"],
    ["a crowd loses", { windows: [week(0.4)], sessions: 1 }, { windows: [week(0.5)] }, {}, "b"],
    ["a warm cache is kept", { windows: [week(0)] }, { windows: [week(0.99)] }, { warm: "b" }, "b"],
    [
      "the primary comes first, even if its reading says that it is spent",
      { windows: [week(0)] },
      { windows: [week(1)] },
      { primary: "b", warm: "a" },
      "b",
    ],
    ["with no readings, a stand-in gives way to an earlier one", {}, {}, { primary: "c", warm: "b" }, "a"],
    ["what is paid for comes last, warm or not", { isPaid: true }, { windows: [week(0.99)] }, { warm: "a" }, "b"],
    ["but before what has a cooldown", { isCooling: true }, { isPaid: true }, {}, "b"],
  ])("%s", (_, a, b, wishes, best) => {
    const plain = { windows: [], sessions: 0, isCooling: false, isPaid: false };
    expect(
      rank(
        [
          { ...plain, model: "a", ...a },
          { ...plain, model: "b", ...b },
        ],
        wishes,
        NOW,
      )[0].model,
    ).toBe(best);
  });
});

test("a reserve shrinks with the week, and holds until it has shrunk to what is left", () => {
  const holdAt = (used: number, left: number) =>
    reserveHold("P/m", [week(used, left), hours(1)], { reserve: { p: 40 } }, NOW);
  expect([holdAt(0.7, 0.5), holdAt(0.9, 0.2)]).toEqual([undefined, undefined]);
  expect(holdAt(0.9, 0.5).until).toBeCloseTo(NOW + WEEK_MS / 4, -1);
});

test("the cap holds until enough payments are a day old", () => {
  const payments = [10, 5, 1].map((hoursAgo) => ({ at: NOW - hoursAgo * HOUR_MS, usd: 4 }));
  const untilAt = (cap: number) => (capHold(payments, cap, NOW)?.until - NOW) / HOUR_MS;
  expect([12.5, 12, 5, 0].map(untilAt)).toEqual([Number.NaN, 14, 19, 24]);
});
