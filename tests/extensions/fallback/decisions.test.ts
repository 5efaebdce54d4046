import { readFileSync } from "node:fs";
import * as fc from "fast-check";
import { expect, test } from "vitest";
import { readBody } from "../../../extensions/fallback/errors/body.ts";
import { classify } from "../../../extensions/fallback/errors/failure.ts";
import { KINDS } from "../../../extensions/fallback/errors/kinds.ts";
import { statusOf } from "../../../extensions/fallback/errors/structure.ts";
import { RULES, ruleFor } from "../../../extensions/fallback/errors/words.ts";
import { nextCooldown } from "../../../extensions/fallback/router/cooldown.ts";
import { roundMs } from "../../../extensions/fallback/router/rounds.ts";
import { decide, SERVING } from "../../../extensions/fallback/router/router.ts";
import { FALLBACK_DEFAULTS } from "../../../shared/policy/defaults.ts";
import { identityOf } from "../../../shared/session/served.ts";
import { isDue } from "../../../shared/state/cooldown.ts";
import { root } from "../../support/rig.ts";
import { holdsFor } from "../../support/unit.ts";

const NOW = Date.parse("2027-03-01T12:00:00Z");
const judge = (text: string, headers = {}) => classify({ text, headers }, FALLBACK_DEFAULTS, NOW);

test.each([
  ["429 slow down", "rate_limit"],
  ["429 Quota exceeded for RequestsPerMinute; check your billing", "rate_limit"],
  ["429 Limit 6000, Used 5034. Upgrade at https://example.com/billing/quota", "rate_limit"],
  ["429 Too many tokens per day", "quota"],
  ["400 You have reached your workspace usage limits", "quota"],
  ["400 Your credit balance is too low", "billing"],
  ['429 {"code":"insufficient_quota"}', "billing"],
  ["402 Prompt tokens limit exceeded", "billing"],
  ["400 API key not valid. Please pass a valid key", "auth"],
  ["401 User not found", "auth"],
  ["403 Your account has been flagged for unusual activity", "auth"],
  ["403 Your organization was suspended for violating our usage policies", "auth"],
  ["429 Rate limit exceeded. See our usage policy", "rate_limit"],
  ["429 Rate limit reached for long context requests", "rate_limit"],
  ["404 No endpoints match your guardrail restrictions", "model_missing"],
  ["403 <!DOCTYPE html><title>Attention</title>", "server"],
  ["520 status code (no body)", "server"],
  ["The system hit a snag", "server"],
  ["429 No capacity available for this model", "overloaded"],
  ['{"type":"overloaded_error"}', "overloaded"],
  ["Connection error.: ECONNREFUSED", "network"],
  ["400 The model `x-1` has been decommissioned", "model_missing"],
  ["500 Context size has been exceeded", "context_overflow"],
  ["429 Request too large for x on tokens per min", "context_overflow"],
  ["413 could not parse", "context_overflow"],
  ["prompt is too long: 14429 tokens, request req_503", "context_overflow"],
  ["400 Invalid schema for tool: 'timeout' is overloaded at index 429", "bad_request"],
  ["400 This model does not support images", "bad_request"],
  ["400 Your request was rejected by our safety system", "content_policy"],
  ["Request was aborted", "aborted"],
])("%s is %s", (text, kind) => {
  expect(judge(text).kind).toBe(kind);
});

test.each([
  ["", { "retry-after": "30" }, 30],
  ["", { "retry-after": "Mon, 01 Mar 2027 12:05:00 GMT" }, 300],
  ["", { "retry-after-ms": "1500", "retry-after": "2" }, 1.5],
  [
    "",
    { "x-ratelimit-remaining-tokens": "0", "x-ratelimit-reset-tokens": "6m0s", "x-ratelimit-reset-requests": "1h" },
    360,
  ],
  ['"resets_in_seconds":90,"Secondary-Reset-After-Seconds":"9000"', {}, 90],
  [`"X-RateLimit-Reset":"${NOW + 45_000}"`, {}, 45],
  ['"retryDelay": "56s"', {}, 56],
  ["Please try again in 1m4.5s.", {}, 64.5],
  ["try again in 250ms", {}, 0.25],
  ["Try again in ~12 min.", {}, 720],
  ["quota will reset after 2h3m4s", {}, 7384],
  ["You will regain access on 2027-03-02 at 00:00 UTC.", {}, 43_200],
  ["You will regain access on 2027-03-02", {}, 43_200],
  ["Your limit will reset at 2027-03-01 20:15:00", {}, undefined],
  ["Limit reached for 5 hour", { "retry-after": "-4" }, undefined],
])("the stated wait of %j with %j is %s s", (text, headers, seconds) => {
  expect(judge(`429 ${text}`, headers).resetAt).toBe(seconds && NOW + seconds * 1000);
});

const EXAMPLES = [
  ...readFileSync(root("extensions/fallback/errors/words.ts"), "utf8").matchAll(/^ {2}\/\/ ([^:]+): "(.*)"$/gm),
];

test.each(RULES.map((rule, row) => [row, EXAMPLES[row]?.[1], EXAMPLES[row]?.[2], rule[0]]))(
  "row %s of the table is the one that reads %s's %j",
  (row, _, message, kind) => {
    expect(ruleFor(readBody(message, () => false).words, statusOf(undefined, message, []), () => false)).toBe(row);
    expect(judge(message).kind).toBe(kind);
  },
);

test.each([
  [{ text: "The service is overloaded with such requests.", stopReason: "refusal" }, "content_policy"],
  [{ text: "Codex error: no", body: '{"type":"error","status_code":400,"error":{"message":"no"}}' }, "bad_request"],
  [{ text: '429 {"error":{"code":"context_length_exceeded","message":"Rate limit"}}' }, "context_overflow"],
  [{ text: "throttlingException: Please wait.", status: 400 }, "rate_limit"],
  [{ text: '422 {"detail":[{"msg":"Field required","input":{"message":"context length exceeded"}}]}' }, "bad_request"],
  [{ text: "400 Cannot parse 'grep content_filter'" }, "bad_request"],
  [{ text: "400 Upstream said {'error': {'message': 'Your credit balance is too low'}}" }, "billing"],
  [{ text: '400 Upstream said "The prompt is too long for this model"' }, "context_overflow"],
])("structure comes before words, and quotations are not read: %j is %s", (reported, kind) => {
  expect(classify(reported, FALLBACK_DEFAULTS, NOW).kind).toBe(kind);
});

test.each([
  ["gpt-9-pro", "gpt-9", "gpt-9-2027-01-02", undefined, "same"],
  ["m-7:cloud", "m-7:cloud", "m-7", undefined, "same"],
  ["m-7:groq", "m-7:groq", "m-7", undefined, "same"],
  ["aliased", "aliased", "known-2", undefined, "same"],
  ["local", "local", "Model-Q4_K_M.gguf", undefined, "unplaced"],
  ["m-chat", "m-chat", "known-2", undefined, "unplaced"],
  ["auto", "openrouter/auto", "known-2", "known-1", "unplaced"],
  ["m-latest", "m-latest", "m-3", "m-2", "other"],
  ["known-7", "known-7", "known-2", undefined, "other"],
  ["alias", "alias", "known-2", undefined, "unplaced"],
  ["alias", "alias", "known-2", "known-2", "unplaced"],
  ["alias", "alias", "known-2", "known-1", "other"],
  ["alias", "alias", "cheap", undefined, "other"],
  ["alias", "alias", "peer", undefined, "unplaced"],
])("%s, sent as %s and answered by %s after %s, is %s", (asked, sent, id, earlier, identity) => {
  const knowledge = {
    aliases: { "P/Aliased": ["known-2"] },
    classes: { strong: ["p/alias", "q/peer"], weak: ["q/cheap"] },
    earlier: earlier && [earlier],
    isInCatalogue: (name) => name.startsWith("known"),
    isConfigured: () => false,
  };
  expect(identityOf({ asked: `p/${asked}`, sent, id }, knowledge)).toBe(identity);
});

test("however long an outage is, each model is asked within 10 s, a twentieth of the outage, or a minute", async () => {
  await holdsFor(
    fc.property(fc.nat(86_400_000), fc.integer({ min: 1, max: 7 }), (outageMs, models) => {
      const [followersMs, allowedMs] = [1750, Math.min(Math.max(10_000, outageMs / 20), 60_000)];
      expect(roundMs(outageMs, models) * models + followersMs).toBeLessThanOrEqual(allowedMs);
      expect(roundMs(outageMs, models)).toBeGreaterThanOrEqual(1000);
    }),
  );
});

test("a guessed cooldown doubles to ten minutes, but not for one outage met many times", () => {
  const failure = judge("503");
  let cooldown = nextCooldown("m", failure, undefined, 60, NOW);
  expect(nextCooldown("m", failure, cooldown, 60, NOW + 10).until).toBe(NOW + 60_010);
  const lengths = Array.from({ length: 5 }, () => {
    cooldown = nextCooldown("m", failure, cooldown, 60, cooldown.until);
    return (cooldown.until - cooldown.at) / 1000;
  });
  expect(lengths).toEqual([120, 240, 480, 600, 600]);
});

test("a long cooldown is probed every ten minutes, is extended by a new failure, and ends if the clock goes back", () => {
  const short = nextCooldown("m", judge("503"), undefined, 60, NOW);
  const long = nextCooldown("m", judge("429 retry after 86400 seconds"), short, 60, NOW);
  expect(long.until).toBe(NOW + 86_400_000);
  expect([599_999, 600_000, -3_600_000].map((later) => isDue(long, NOW + later))).toEqual([false, true, true]);
});

test.each([
  ["waits, where it may", 300, "rate_limit", { action: "wait", models: ["p/0", "p/1"] }],
  ["asks it before it would give up", 0, "rate_limit", { action: "ask", model: "p/1" }],
  ["waits for it, after a failure that will not pass", 300, "auth", { action: "wait", models: ["p/1"] }],
])("if its equal has just refused another session, a session %s", (_, max_wait_seconds, kind, step) => {
  const resetAt = NOW + 60_000;
  const candidates = [
    { model: "p/0", fits: () => true },
    { model: "p/1", fits: () => true, refusedAnother: { kind: "rate_limit", resetAt } },
  ];
  const limits = { max_fallback_attempts: 5, max_wait_seconds };
  const failed = { type: "failed", model: "p/0", failure: { kind, reason: "", resetAt } };
  expect(decide(SERVING, failed, { primary: "p/0", live: "p/0", candidates, limits, now: NOW }).step).toMatchObject(
    step,
  );
});

test.each([
  [undefined, "p/1"],
  [NOW + 60_000, "p/paid"],
])("another session's refusal is a reason to pay only if it has a stated reset (%s)", (resetAt, model) => {
  const candidates = [
    { model: "p/0", fits: () => true },
    { model: "p/1", fits: () => true, cooldownKind: "overloaded", refusedAnother: { kind: "overloaded", resetAt } },
    { model: "p/paid", fits: () => true, isPaid: true },
  ];
  const failed = { type: "failed", model: "p/0", failure: { kind: "overloaded", reason: "" } };
  const world = { primary: "p/0", live: "p/0", candidates, limits: FALLBACK_DEFAULTS, now: NOW };
  expect(decide(SERVING, failed, world).step).toEqual({ action: "ask", model });
});

test("whatever fails and however it is set, a prompt ends, within its budget and without breaking a stated wait", async () => {
  const failure = fc.record({
    kind: fc.constantFrom(...Object.keys(KINDS).filter((kind) => KINDS[kind].next === "hop")),
    waitMs: fc.option(fc.integer({ min: 1, max: 90_000 })),
    takesMs: fc.nat(200_000),
  });
  const limits = fc.record({ max_fallback_attempts: fc.nat(6), max_wait_seconds: fc.nat(120) });
  await holdsFor(
    fc.property(
      fc.array(failure, { minLength: 1 }),
      fc.integer({ min: 1, max: 4 }),
      limits,
      (failures, size, settings) => {
        const candidates = Array.from({ length: size }, (_, n) => ({
          model: `p/${n}`,
          fits: () => true,
          cooldownKind: undefined,
        }));
        const resets = {};
        let [state, live, now, waited] = [SERVING, "p/0", NOW, 0];
        const tell = (event) => {
          const decision = decide(state, event, { primary: "p/0", live, candidates, limits: settings, now });
          state = decision.state;
          return decision.step;
        };
        for (let requests = 0; ; requests++) {
          expect(requests).toBeLessThanOrEqual((settings.max_wait_seconds + 2) * size);
          expect(now).toBeGreaterThanOrEqual(resets[live] ?? 0);
          const { kind, waitMs, takesMs } = failures[requests % failures.length];
          now += takesMs;
          resets[live] = waitMs ? now + waitMs : undefined;
          let step = tell({ type: "failed", model: live, failure: { kind, reason: "", resetAt: resets[live] } });
          for (
            ;
            step.action === "wait";
            step = tell({
              type: "woke",
              afterMs: step.ms,
              ready: step.models.filter((model) => (resets[model] ?? 0) <= now),
            })
          )
            [now, waited] = [now + step.ms, waited + step.ms];
          if (step.action === "stop") break;
          live = step.model;
        }
        expect(waited).toBeLessThanOrEqual(settings.max_wait_seconds * 1000);
      },
    ),
  );
});
