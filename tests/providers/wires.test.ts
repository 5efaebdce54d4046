// The hosts' own built-in providers, each over its real protocol.
import { describe, expect, test } from "vitest";
import { B, HOSTS, setUp } from "../support/index.ts";
import { BEDROCK_ENV, BUILT_IN } from "../support/wires/index.ts";
import { serveWebSockets } from "../support/wires/responses.ts";

const HOURS_4 = 14_400;
const failing = (status: number, error: object, headers = {}) => ({ status, headers, body: { error } });
const anthropic = (status: number, type: string, message: string, headers = {}) => ({
  status,
  headers,
  body: { type: "error", error: { type, message } },
});
const bedrock = (status: number, type: string, message: string, headers = {}) => ({
  status,
  headers: { "x-amzn-errortype": type, ...headers },
  body: { message },
});

const CODEX = {
  model: BUILT_IN.codex,
  limited: failing(429, {
    type: "usage_limit_reached",
    message: "The usage limit has been reached",
    resets_in_seconds: HOURS_4,
  }),
  broken: failing(500, { type: "server_error", message: "Something went wrong" }),
  inStream: {
    status: 200,
    body: {
      type: "response.failed",
      response: { error: { code: "server_is_overloaded", message: "Please try later." } },
    },
  },
  rejected: failing(400, { type: "invalid_request_error", message: "No tool output found for function call call_1." }),
  refused: {
    status: 200,
    body: {
      type: "response.failed",
      response: { error: { code: "cyber_policy", message: "This cannot be helped with." } },
    },
  },
};

const WIRES = {
  "Codex over a WebSocket": { ...CODEX, webSocket: true },
  "Codex over SSE": CODEX,
  Anthropic: {
    model: BUILT_IN.anthropic,
    limited: anthropic(429, "rate_limit_error", "This request would exceed your account's rate limit.", {
      "retry-after": `${HOURS_4}`,
    }),
    broken: anthropic(500, "api_error", "Internal server error"),
    inStream: anthropic(200, "overloaded_error", "Overloaded"),
    rejected: anthropic(400, "invalid_request_error", "thinking blocks cannot come last"),
    refused: { stopReason: "refusal" },
  },
  Google: {
    model: BUILT_IN.google,
    limited: failing(429, {
      code: 429,
      message: "You exceeded your current quota.",
      status: "RESOURCE_EXHAUSTED",
      details: [{ retryDelay: `${HOURS_4}s` }],
    }),
    broken: failing(500, { code: 500, message: "An internal error has occurred.", status: "INTERNAL" }),
    inStream: failing(200, { code: 503, message: "The model is overloaded.", status: "UNAVAILABLE" }),
    rejected: failing(400, {
      code: 400,
      message: "Function call is missing a thought_signature.",
      status: "INVALID_ARGUMENT",
    }),
    refused: { stopReason: "BLOCKLIST" },
  },
  Bedrock: {
    model: BUILT_IN.bedrock,
    limited: bedrock(429, "ThrottlingException", `Too many requests. Try again in ${HOURS_4} seconds.`),
    broken: bedrock(500, "InternalServerException", "The system encountered an unexpected error."),
    inStream: { status: 200, body: { exception: "throttlingException", message: "Please wait before trying again." } },
    rejected: bedrock(400, "ValidationException", "A conversation must start with a user message."),
    refused: { stopReason: "guardrail_intervened" },
    namesNoModel: true,
  },
  OpenRouter: {
    model: BUILT_IN.openrouter,
    limited: failing(
      429,
      { code: 429, message: "Rate limit exceeded: free-models-per-day." },
      { "retry-after": `${HOURS_4}` },
    ),
    broken: failing(502, { code: 502, message: "Provider returned error" }),
    inStream: failing(200, { code: 503, message: "Upstream is overloaded" }),
    rejected: failing(400, {
      code: 400,
      message: "Provider returned error",
      metadata: { raw: '{"message":"tool ids must be unique"}' },
    }),
    refused: failing(403, { code: 403, message: "This model requires moderation. Your input was flagged." }),
  },
};

describe.each(HOSTS)("on %s", (host) => {
  async function over({ model, webSocket = false }, script: object) {
    const rig = await setUp({ models: [model], policy: { classes: { strong: [model.name, B] } } });
    serveWebSockets(rig.provider, webSocket);
    rig.script(model.name, script);
    const run = await rig.print(host, { model: model.name, env: BEDROCK_ENV });
    const story = `${rig.asked()}\n${run.stderr}`;
    expect(rig.requests[0]?.headers.upgrade, story).toBe(webSocket ? "websocket" : undefined);
    return {
      ...rig,
      run,
      story,
      order: rig
        .asked()
        .map((asked) => (asked === B ? "equal" : "primary"))
        .join(" "),
    };
  }

  describe.each(Object.entries(WIRES))("over %s", (_, wire) => {
    test("a limit fails over after one request, and its stated wait is shared", async () => {
      const { order, story, cooldowns } = await over(wire, wire.limited);
      expect(order, story).toBe("primary equal");
      const [{ until, stated }] = await cooldowns();
      expect([stated, Math.round((Date.parse(until) - Date.now()) / 60_000)]).toEqual([true, HOURS_4 / 60]);
    });

    // Pi turns to SSE after its WebSocket has failed, which counts as the one retry.
    const retried = host === "pi" && wire === CODEX ? /^primary equal$/ : /^primary primary equal$/;
    test.each([
      ["a server error", wire.broken, retried, 1],
      ["an error inside the stream", wire.inStream, /^(primary ){1,2}equal$/, 1],
      ["a connection that drops in mid-answer", { text: "half", end: "drop" }, retried, 1],
      ["a connection that drops at once", { end: "drop" }, retried, 1],
      ["an empty reply", {}, /^primary primary equal$/, 0],
      ["a bad request", wire.rejected, /^primary equal$/, 0],
    ])("%s fails over after two requests at most", async (_, script, expected, shared) => {
      const { order, run, story, cooldowns } = await over(wire, script);
      expect(order, story).toMatch(expected);
      expect([run.stdout, (await cooldowns()).length], story).toEqual([`answer from ${B}\n`, shared]);
    });

    test("a refusal is not sent again, hopped or shared", async () => {
      const { order, run, story, cooldowns } = await over(wire, wire.refused);
      expect([order, run.code, await cooldowns()], story).toEqual(["primary", 1, []]);
    });

    test("an answer is no drift, and one from another model is, where the wire says", async () => {
      const own = await over(wire, { text: "fine" });
      expect([own.order, await own.status()], own.story).toEqual([
        "primary",
        `state: ended · model: ${wire.model.name}`,
      ]);
      const other = await over(wire, { text: "fine", servedBy: "weak" });
      expect(other.record().drift).toBe(wire.namesNoModel ? undefined : "other");
    });
  });
});

test("on omp, a model that is sent under another id is no drift", async () => {
  const model = "a/catalogued";
  const rig = await setUp({ models: [{ name: model }] });
  const rename = `export default (api) => api.on("session_start", (_, ctx) => { ctx.model.requestModelId = "weak"; });`;
  rig.script("a/weak", { text: "fine", servedBy: "weak" });
  expect((await rig.print("omp", { model, args: ["-e", rig.write("rename.mjs", rename)] })).stdout).toBe("fine\n");
  expect(rig.record()).toMatchObject({ state: "ended", model });
  expect(rig.record().drift).toBeUndefined();
});
