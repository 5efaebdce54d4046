import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { collectAlerts, sendThrough, startLiteLlm } from "../support/gateways.ts";
import { bash, HOSTS, OVERLOADED, openRig, type Rig, refusal, setUp } from "../support/index.ts";

const BEHIND = {
  large: "one/gpt-5",
  peer: "two/gpt-5.1",
  cheap: "three/gpt-5-nano",
  "with-fallback": "four/gpt-5.1",
  claude: "five/claude-sonnet-4-5",
};
const OK = { text: "ok" };
let upstream: Rig;
let port: number;

beforeAll(async () => {
  upstream = await openRig();
  port = await startLiteLlm(upstream, BEHIND, [{ "with-fallback": ["cheap"] }]);
}, 120_000);
afterAll(() => upstream.close());
beforeEach(() => {
  upstream.requests.length = 0;
  upstream.provider.probes.length = 0;
  for (const model of Object.values(BEHIND)) upstream.script(model, OK);
});

async function behindLiteLlm(aliases: string[], api = "openai-completions") {
  const names = aliases.map((alias) => `gw/${alias}`);
  const rig = await setUp({ models: names.map((name) => ({ name, api })), probed: true });
  sendThrough(rig, port, { keepsProvider: false });
  const alerts = collectAlerts(rig, { classes: { strong: names } });
  const events = async () =>
    JSON.parse((await rig.cli(["log", "t", "--json"])).stdout).events.map(({ event }) => event);
  return { ...rig, alerts, events, launch: { model: names[0], args: ["--thinking", "off"] } };
}

test("omp's probes, some of which LiteLLM refuses, keep no task from its model", async () => {
  const rig = await behindLiteLlm(["large", "peer"]);
  expect(await rig.print("omp", { model: "gw/large" })).toMatchObject({ code: 0, stdout: "ok\n" });
  expect(upstream.provider.probes.length).toBeOneOf([1, 2, 3, 4, 5, 6]); // Of seven.
  expect([upstream.asked(), await rig.cooldowns(), await rig.alerts()]).toEqual([[BEHIND.large], [], ""]);
});

describe.each(HOSTS)("on %s", (host) => {
  test.each([
    ["openai-completions", "large"],
    ["openai-responses", "large"],
    ["anthropic-messages", "claude"],
  ])("a healthy LiteLLM raises no alert over %s", async (api, alias) => {
    const rig = await behindLiteLlm([alias], api);
    upstream.script(BEHIND[alias], [bash("true"), bash("true; true"), OK]);
    expect(await rig.print(host, rig.launch)).toMatchObject({ code: 0, stdout: "ok\n" });
    expect([upstream.requests.length, await rig.alerts(), (await rig.cli(["status", "--check"])).code]).toEqual([
      3,
      "",
      0,
    ]);
    expect(await rig.events()).not.toContain("substituted");
    // Over chat completions, LiteLLM gives only its alias.
    expect(rig.record().notice?.includes("aliases")).toBe(api === "openai-completions" ? undefined : true);
  });

  test.each([
    ["an outage", OVERLOADED, "overloaded"],
    ["a limit", refusal(429, "Rate limit reached", { "retry-after": "60" }), "rate_limit"],
  ])("%s behind it is one request, and a hop", async (_, failure, kind) => {
    const rig = await behindLiteLlm(["large", "peer"]);
    upstream.script(BEHIND.large, failure);
    expect(await rig.print(host, rig.launch)).toMatchObject({ code: 0, stdout: "ok\n" });
    expect([upstream.asked(), await rig.alerts()]).toEqual([[BEHIND.large, BEHIND.peer], ""]);
    expect(await rig.cooldowns()).toMatchObject([{ model: "gw/large", kind }]);
  });

  test("its own fallback to a weaker model is told, where a reply shows it", async () => {
    const rig = await behindLiteLlm(["with-fallback"], "openai-responses");
    upstream.script(BEHIND["with-fallback"], [bash("true"), OVERLOADED]);
    expect((await rig.print(host, rig.launch)).code).toBe(0);
    expect(upstream.asked().at(-1)).toBe(BEHIND.cheap);
    expect((await rig.alerts()).trim().split("\n")).toEqual([
      expect.stringContaining("gpt-5-nano, which nobody chose"),
    ]);
    expect((await rig.events()).filter((event) => event === "substituted")).toHaveLength(1);
  });

  test("over chat completions it hides that fallback, as the manual says", async () => {
    const rig = await behindLiteLlm(["with-fallback"]);
    upstream.script(BEHIND["with-fallback"], [bash("true"), OVERLOADED]);
    expect((await rig.print(host, rig.launch)).code).toBe(0);
    expect([upstream.asked().at(-1), await rig.alerts()]).toEqual([BEHIND.cheap, ""]);
  });
});
