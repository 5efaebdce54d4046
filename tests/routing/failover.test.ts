import { describe, expect, test } from "vitest";
import { HOMES } from "../../cli/lab/homes.ts";
import {
  A,
  B,
  BAD_KEY,
  bash,
  C,
  HOSTS,
  OVERLOADED,
  openTui,
  refusal,
  retryAfter,
  setUp,
  THROTTLED,
  until,
  W,
} from "../support/index.ts";
import { APIS } from "../support/wires/index.ts";

const conversation = ({ body }) => body.messages.filter(({ role }) => !["system", "developer"].includes(role));
const three = (fallback = {}) => ({ classes: { strong: [A, B, C] }, fallback });

describe.each(HOSTS)("on %s", (host) => {
  test("control: the bare host dies", async () => {
    const rig = await setUp();
    rig.script(A, BAD_KEY);
    expect((await rig.print(host, { load: [] })).code).toBe(1);
    expect(rig.asked()).toEqual([A]);
  });

  test("the equal gets the same conversation at the same thinking level, and the host's settings are untouched", async () => {
    const rig = await setUp();
    rig.configure("pi", { defaultThinkingLevel: "low" });
    rig.configure("omp", {
      defaultThinkingLevel: "low",
      retry: { modelFallback: false, fallbackChains: { [`${A}:hi`]: [W] } },
    });
    const settings = rig.read(HOMES[host].settingsFile);
    rig.script(A, THROTTLED);
    const run = await rig.print(host, { load: ["fallback"], args: ["--thinking", "high"] });
    expect(run).toMatchObject({ code: 0, stdout: `answer from ${B}\n` });
    expect(run.stderr).toMatch(/a\/strong → b\/equal \(rate limit: 429:? Rate limit reached\)/);
    expect(rig.asked()).toEqual([A, B]);
    expect(conversation(rig.requests[1])).toEqual(conversation(rig.requests[0]));
    expect(rig.requests[1].body.tools).toEqual(rig.requests[0].body.tools);
    expect(rig.requests[1].body.reasoning_effort).toBe("high");
    expect(rig.read(HOMES[host].settingsFile)).toBe(settings);
  });

  test("each provider gets its own key, and no other's", async () => {
    const rig = await setUp();
    rig.script(A, THROTTLED);
    await rig.print(host);
    expect(rig.requests.map(({ headers }) => headers.authorization)).toEqual(["Bearer lab-key-a", "Bearer lab-key-b"]);
  });

  test.each([
    ["resets", { end: "drop" }, [A, A, B]],
    ["stalls", { end: "stall" }, [A, B]],
    ["reports an overload", { status: 200, body: { error: { message: "Overloaded" } } }, [A, B]],
  ])("when a stream %s after some text, the equal answers and never sees the fragment", async (_, end, expected) => {
    const rig = await setUp({ policy: { fallback: { timeout_seconds: 1 } } });
    rig.script(A, { text: "a fragment", ...end });
    const session = await rig.rpc(host);
    await session.prompt();
    await session.prompt();
    expect(rig.asked()).toEqual([...expected, B]);
    expect(rig.requests.filter(({ raw }) => raw.includes("a fragment"))).toEqual([]);
    expect(rig.record().state).toBe("idle");
  });

  test("a tool call in a stream that then breaks is not run", async () => {
    const rig = await setUp();
    rig.script(A, { ...bash("echo broken >> log"), end: "drop" });
    rig.script(B, [bash("echo whole >> log"), { text: "done" }]);
    expect((await rig.print(host)).stdout).toBe("done\n");
    expect(rig.read("work/log")).toBe("whole\n");
  });

  test("a steer that is queued while a request fails is answered once", async () => {
    const rig = await setUp();
    rig.script(A, { ...THROTTLED, delayMs: 500 });
    const session = await rig.rpc(host);
    const run = session.prompt("first");
    await until(() => rig.requests.length);
    await session.send("steer", { message: "a queued steer" });
    await run;
    expect(rig.requests.filter(({ raw }) => raw.includes("a queued steer")).map(({ model }) => model)).toEqual([B]);
  });

  test("in json mode there is one run and none of the host's own retries", async () => {
    const rig = await setUp({ policy: { fallback: { notify_on_fallback: false } } });
    rig.script(A, OVERLOADED);
    const { stdout, stderr } = await rig.print(host, { args: ["--mode", "json"] });
    expect(stdout.match(/"type":"(agent_end|auto_retry_start)"/g)).toEqual(['"type":"agent_end"']);
    expect(stdout).toContain(`answer from ${B}`);
    expect(stderr).toBe("");
  });

  test("in the TUI the equal answers", async () => {
    const rig = await setUp();
    rig.script(A, { text: "a fragment", end: "drop" });
    const tui = await openTui(rig, host);
    await tui.type("hello");
    await tui.shows(`answer from ${B}`);
    expect(await tui.screen()).not.toContain("a fragment");
    expect(rig.asked()).toEqual([A, A, B]);
  });

  test("a finished tool call is not repeated", async () => {
    const rig = await setUp();
    rig.script(A, [bash("echo once >> log"), OVERLOADED]);
    expect((await rig.print(host)).code).toBe(0);
    expect(rig.read("work/log")).toBe("once\n");
    expect(conversation(rig.requests[2]).map(({ role }) => role)).toEqual(["user", "assistant", "tool"]);
  });

  test("a queued follow-up is not merged into the repeated prompt", async () => {
    const rig = await setUp();
    rig.script(A, { ...THROTTLED, delayMs: 500 });
    const session = await rig.rpc(host);
    const run = session.prompt("first");
    await until(() => rig.requests.length);
    await session.send("follow_up", { message: "second" });
    await run;
    expect(rig.requests.map((request) => conversation(request).length)).toEqual([1, 1, 3]);
  });

  describe.each(APIS)("over %s", (api) => {
    const overloaded = { type: "error", error: { type: "overloaded_error", message: "Overloaded" } };
    test.each([
      ["a rate limit", THROTTLED, [A, B]],
      ["billing sent as 400", refusal(400, "Your credit balance is too low"), [A, B]],
      ["an overload inside a 200", { status: 200, body: overloaded }, [A, B]],
      ["an overload", OVERLOADED, [A, B]],
      ["a dropped connection", { end: "drop" }, [A, A, B]],
      ["a server error", refusal(500, "Oops"), [A, A, B]],
      ["a cut stream", { text: "half", end: "drop" }, [A, A, B]],
      ["a bad request", refusal(400, "Invalid value for tools[429].name"), [A, B]],
      ["a content refusal", refusal(400, "Blocked by the content filter"), [A]],
    ])("%s", async (name, failure, expected) => {
      const rig = await setUp({ models: [A, B].map((name) => ({ name, api })) });
      rig.script(A, failure);
      const hops = expected.includes(B);
      expect((await rig.print(host)).code).toBe(hops ? 0 : 1);
      expect(rig.asked()).toEqual(expected);
      expect(await rig.cooldowns()).toHaveLength(Number(hops && name !== "a bad request"));
    });
  });

  test("one gateway error is retried in place, answered once, and cools nothing", async () => {
    const rig = await setUp();
    rig.script(A, [{ status: 502, body: "<html><title>502 Bad Gateway</title></html>" }, { text: "fine" }]);
    expect((await rig.print(host)).stdout).toBe("fine\n");
    expect(rig.asked()).toEqual([A, A]);
    expect(conversation(rig.requests[1])).toHaveLength(1);
    expect(await rig.cooldowns()).toEqual([]);
  });

  test("a daily token quota fails over, and starts no compaction", async () => {
    const rig = await setUp();
    rig.script(A, { status: 429, body: "Too many tokens per day on this account." });
    expect((await rig.print(host, { args: ["--mode", "json"] })).stdout).not.toContain("compaction_start");
    expect(rig.asked()).toEqual([A, B]);
  });

  test("an unknown equal and one with no key are reported and skipped in the same pass", async () => {
    const rig = await setUp({
      models: [{ name: B, keyless: true }],
      policy: { classes: { strong: [A, "x/none", B, C] } },
    });
    rig.script(A, THROTTLED);
    const { stderr } = await rig.print(host);
    expect(rig.asked()).toEqual([A, C]);
    expect(stderr).toMatch(/x\/none: the host does not know it.*\n.*b\/equal: the host (has no key|does not know)/);
  });

  test("an equal too small for the conversation is skipped", async () => {
    const rig = await setUp({ models: [{ name: B, contextWindow: 4000 }], policy: three() });
    rig.script(A, [{ text: "one", inputTokens: 15_000 }, THROTTLED]);
    const session = await rig.rpc(host);
    await session.prompt();
    await session.prompt();
    expect(rig.asked()).toEqual([A, A, C]);
  });

  test("an equal that cannot see the conversation's images is skipped", async () => {
    const rig = await setUp({ models: [A, C].map((name) => ({ name, input: ["text", "image"] })), policy: three() });
    rig.script(A, THROTTLED);
    const data = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
    await (await rig.rpc(host)).prompt("look", { images: [{ type: "image", mimeType: "image/png", data }] });
    expect(rig.asked()).toEqual([A, C]);
  });

  test.each([
    ["max_fallback_attempts", three({ max_fallback_attempts: 1 }), BAD_KEY, [A, B]],
    ["enabled: false", three({ enabled: false }), BAD_KEY, [A]],
    ["retry_on_errors", three({ retry_on_errors: [409] }), refusal(409, "Conflict"), [A, B, C]],
    [
      "retryable_error_patterns",
      three({ retryable_error_patterns: ["ODD thing"] }),
      refusal(400, "An odd Thing"),
      [A, B, C],
    ],
    ["fallback_models, for a model in no class", { classes: {}, fallback: { fallback_models: [W] } }, BAD_KEY, [A, W]],
    ["a class over fallback_models", { classes: { strong: [A] }, fallback: { fallback_models: [W] } }, BAD_KEY, [A]],
    ["a harmless bad value's default", three({ cooldown_seconds: "soon" }), BAD_KEY, [A, B, C]],
    ["no hop on a doubtful limit", three({ max_fallback_attempts: "none" }), BAD_KEY, [A]],
    ["no hop on a doubtful switch", three({ enabled: "no" }), BAD_KEY, [A]],
    ["no hop on a misspelt switch", three({ enable: false }), BAD_KEY, [A]],
    ["no hop on curly quotes", { classes: { strong: [`“${A}”`, `“${B}”`] } }, BAD_KEY, [A]],
    ["bad classes", { classes: { strong: [A, "equal"] }, fallback: { fallback_models: [W] } }, BAD_KEY, [A]],
    ["any letter case", { classes: { strong: [" A/Strong:high ", "B/EQUAL"] } }, BAD_KEY, [A, B]],
  ])("the policy is obeyed: %s", async (_, policy, failure, expected) => {
    const rig = await setUp({ policy });
    for (const model of [A, B]) rig.script(model, failure);
    await rig.print(host);
    expect(rig.asked()).toEqual(expected);
  });

  test.each([
    [{}, { state: "ended" }, 9],
    [{ max_fallback_attempts: 5 }, { state: "failed", until: expect.any(String) }, 6],
  ])(
    "a class of eight that is limited throughout, with %j, is waited for or left with its reset",
    async (fallback, record, requests) => {
      const members = [A, ...[1, 2, 3, 4, 5, 6, 7].map((n) => `p${n}/equal`)];
      const models = members.map((name) => ({ name }));
      const rig = await setUp({ models, policy: { classes: { strong: members }, fallback } });
      for (const model of members) rig.script(model, [retryAfter(2), { text: "ok" }]);
      await rig.print(host);
      expect([rig.record(), rig.requests.length]).toMatchObject([record, requests]);
    },
  );

  describe("with timeout_seconds", () => {
    const policy = { fallback: { timeout_seconds: 1 } };
    test.each([
      ["a stream that sends only keep-alives fails over", { text: "half", end: "stall" }, [A, B]],
      ["a request with no headers fails over", { delayMs: 20_000 }, [A, B]],
      ["a slow live stream is left alone", { text: ["1", "2", "3", "4", "5", "6"], gapMs: 350 }, [A]],
      ["a long tool is left alone", [bash("sleep 2"), { text: "done" }], [A, A]],
    ])("%s", async (_, script, expected) => {
      const rig = await setUp({ policy });
      rig.script(A, script);
      expect((await rig.print(host)).code).toBe(0);
      expect(rig.asked()).toEqual(expected);
    });

    test("a user's abort stays an abort, and cools nothing", async () => {
      const rig = await setUp({ policy: { fallback: { timeout_seconds: 20 } } });
      rig.script(A, { end: "stall" });
      const session = await rig.rpc(host);
      const run = session.prompt();
      await until(() => rig.requests.length);
      await session.send("abort");
      await run;
      expect(rig.asked()).toEqual([A]);
      expect(await rig.cooldowns()).toEqual([]);
      expect(await rig.status()).toBe(`state: idle · model: ${A}`);
    });
  });
});
