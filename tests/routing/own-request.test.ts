// Only the session's own request is a provider's failure: not a probe, a fault of ours, or a login's lost connection.
import { describe, expect, test } from "vitest";
import { A, B, BAD_KEY, bash, HOSTS, IS_OMP_18, OVERLOADED, refusal, retryAfter, setUp, W } from "../support/index.ts";

const OK = { text: "ok" };
const OOPS = refusal(500, "Oops");

describe("beside omp's thinking probes", () => {
  const probesOf = (rig) => rig.provider.probes.length > 0;

  test.each([
    ["a 500 to one thinking level", ({ body }) => (body.reasoning_effort === "minimal" ? OOPS : OK)],
    ["a 429 past two requests at once", (_, count) => (count < 2 ? { ...OK, delayMs: 200 } : retryAfter(1))],
  ])("%s changes nothing, as on bare omp", async (_, probes) => {
    const outcomes = [];
    for (const load of [[], ["suite"]]) {
      const rig = await setUp({ probed: true });
      rig.provider.scriptProbes(A, probes);
      const { stdout } = await rig.print("omp", { load });
      outcomes.push([stdout, rig.asked(), rig.provider.probes.length, await rig.cooldowns()]);
      expect(probesOf(rig)).toBe(!IS_OMP_18);
    }
    expect(outcomes[1]).toEqual(outcomes[0]);
    expect(outcomes[1][0]).toBe(`answer from ${A}\n`);
  });

  test("one 500 after healthy probes is tried again in place", async () => {
    const rig = await setUp({ probed: true });
    rig.script(A, [OOPS, OK]);
    await rig.print("omp");
    expect([rig.asked(), await rig.cooldowns(), probesOf(rig)]).toEqual([[A, A], [], !IS_OMP_18]);
  });

  test("a hop is recorded with the primary's cause, whatever the equal meets on the way", async () => {
    const rig = await setUp({ probed: true });
    rig.script(A, refusal(429, "You have hit your usage limit"));
    rig.script(B, [{ end: "drop" }, OK]);
    await rig.print("omp");
    expect(rig.asked()).toEqual([A, B, B]);
    expect(rig.record()).toMatchObject({ model: B, kind: "quota", reason: expect.stringContaining("usage limit") });
  });
});

describe("when our own code throws on omp", () => {
  const breaking = (part: string) => `export default (api) => api.on("before_agent_start", (_, ctx) => {
    const { session } = api.pi.AgentRegistry.global().list().find(({ kind }) => kind === "main");
    const fail = () => { throw new TypeError("this omp has changed"); };
    ${part};
  });`;

  test.each([
    ["as it moves to an equal", "session.agent.buildSideRequestContext = fail"],
    ["as it weighs a failure", 'Object.defineProperty(session, "autoRetryEnabled", { get: fail })'],
  ])("%s, omp fails over by itself inside the class, and the user is told once", async (_, part) => {
    const rig = await setUp();
    rig.configure("omp", { retry: { fallbackChains: { default: [W] } } });
    rig.script(A, BAD_KEY);
    rig.script(B, [bash("true"), OK]);
    const run = await rig.print("omp", { args: ["-e", rig.write("break.mjs", breaking(part))] });
    expect([run.stdout, run.stderr.match(/a fault of its own.*omp has changed/g)?.length]).toEqual(["ok\n", 1]);
    expect([new Set(rig.asked()), await rig.cooldowns()]).toEqual([new Set([A, B]), []]);
  });
});

describe.each(HOSTS)("on %s", (host) => {
  test.each([
    ["a 413", {}, refusal(413, "Request Entity Too Large")],
    [
      "a window below the system prompt",
      { contextWindow: 1000 },
      refusal(400, "Maximum context length is 1000 tokens"),
    ],
  ])("%s, which no compaction mends, goes to an equal", async (_, traits, overflow) => {
    const rig = await setUp({ models: [{ name: A, ...traits }] });
    rig.script(A, overflow);
    if (host === "omp" && IS_OMP_18) {
      // Under -p, it exits before a failed run can be taken up again.
      expect([(await rig.print(host)).code, rig.asked(), rig.record().state]).toEqual([1, [A], "failed"]);
      return;
    }
    expect(await rig.print(host)).toMatchObject({ code: 0, stdout: `answer from ${B}\n` });
    expect([rig.asked(), await rig.cooldowns()]).toEqual([[A, B], []]);
    expect((await rig.cli(["log", "t"])).stdout).not.toContain("failed");
    rig.script(B, overflow);
    expect([(await rig.print(host)).code, rig.asked().slice(2), rig.record().state]).toEqual([1, [A, B], "failed"]);
  });

  test("an overflow whose summary overflows too goes to an equal, over rpc", async () => {
    const rig = await setUp();
    rig.configure(host, { compaction: { keepRecentTokens: 10 } });
    rig.script(A, [{ text: "one" }, refusal(400, "This model's maximum context length is 200000 tokens.")]);
    const session = await rig.rpc(host);
    await session.prompt("first ".repeat(200));
    await session.send("prompt", { message: "second" });
    await expect.poll(() => rig.record(), { timeout: 30_000 }).toMatchObject({ state: "idle", model: B });
    expect(rig.requests.at(-1)).toMatchObject({ model: B, raw: expect.stringContaining("second") });
  });

  test("a gateway that restarts under both equals is one wait in the log, and no hop", async () => {
    const rig = await setUp();
    const isUp = () => rig.requests.length > 6;
    rig.script(A, () => (isUp() ? OK : OVERLOADED));
    rig.script(B, OVERLOADED);
    const { stdout, stderr } = await rig.print(host);
    const { events } = JSON.parse((await rig.cli(["log", "t", "--json"])).stdout);
    expect([stdout, events.map(({ event }) => event)]).toEqual(["ok\n", ["started", "wait", "finished", "ended"]]);
    expect(stderr).not.toContain("its cooldown is over");
  });
});

test("on Pi, a lost connection while a login is refreshed is waited out", async () => {
  const rig = await setUp({ policy: { classes: { strong: ["login/strong"] } } });
  rig.write("home/.pi/agent/auth.json", { login: { type: "oauth", refresh: "r", access: "old", expires: 1 } });
  const provider = `export default (api) => api.registerProvider("login", {
      baseUrl: "http://127.0.0.1:${rig.provider.port}/login/v1", api: "openai-completions",
      models: [{ id: "strong", name: "strong", reasoning: false, input: ["text"], contextWindow: 200000, maxTokens: 1000,
        cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } }],
      oauth: { name: "Login", login() {}, getApiKey: ({ access }) => access, async refreshToken() {
        globalThis.downSince ??= Date.now();
        if (Date.now() - downSince < 3000) throw new TypeError("fetch failed");
        return { refresh: "r", access: "new", expires: Date.now() + 3600000 };
      } },
    });`;
  const run = await rig.print("pi", { model: "login/strong", args: ["-e", rig.write("login.mjs", provider)] });
  expect(run).toMatchObject({
    code: 0,
    stdout: "answer from login/strong\n",
    stderr: expect.stringContaining("(network: "),
  });
});
