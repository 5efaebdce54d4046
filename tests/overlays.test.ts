import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { PINS } from "../shared/hosts/omp/chains.ts";
import { valueAt } from "../shared/hosts/omp/settings.ts";
import { A, B, BAD_KEY, C, type Rig, refusal, root, setUp, sleep, until, W } from "./support/index.ts";

const [SOL, SONNET, OPUS] = ["openai/gpt-5.6-sol", "anthropic/claude-sonnet-5", "anthropic/claude-opus-5-6"];
const named = { models: [SOL, SONNET, OPUS].map((name) => ({ name })) };
const overlay = (name: string) => ["--config", root(`overlays/${name}.yml`)];
const alone = (args: string[], model = A) => ({ load: [], args, model });
const PLAN_TODO = { tool: { name: "todo", args: { op: "init", list: [{ phase: "Work", items: ["Do it"] }] } } };
const BRIEFLY = refusal(401, "Invalid API key retry-after-ms=300");

async function askedWith(rig: Rig, args: string[], model = A) {
  rig.requests.length = 0;
  await rig.print("omp", alone(args, model));
  return rig.asked();
}

describe("pins.yml", () => {
  test("holds the pins that the extension and the generated overlay set", () => {
    const written = parse(readFileSync(root("overlays/pins.yml"), "utf8"));
    expect(Object.fromEntries(Object.keys(PINS).map((id) => [id, valueAt(written, id)]))).toEqual(PINS);
  });

  test.each([
    ["with it, a session hops and returns", overlay("pins"), [A, B, A]],
    ["control: under a global `never` it stays away", [], [A, B, B]],
  ])("%s", async (_, args, expected) => {
    const rig = await setUp();
    rig.configure("omp", {
      retry: { fallbackChains: { default: [B] }, fallbackRevertPolicy: "never", modelFallback: args.length === 0 },
    });
    rig.script(A, [BRIEFLY, { text: "back" }]);
    const session = await rig.rpc("omp", alone(args));
    await session.prompt();
    await sleep(400);
    await session.prompt();
    expect(rig.asked()).toEqual(expected);
  });

  test.each([true, false])("context promotion reaches the weak model only without it (pinned: %s)", async (pinned) => {
    const rig = await setUp({ models: [{ name: A, contextWindow: 50_000, contextPromotionTarget: W }] });
    rig.configure("omp", { contextPromotion: { enabled: true } });
    rig.script(A, refusal(400, "This model's maximum context length is 50000 tokens."));
    expect((await askedWith(rig, pinned ? overlay("pins") : [])).includes(W)).toBe(!pinned);
  });

  test.each([true, false])("a summary reaches the weak model only without it (pinned: %s)", async (pinned) => {
    const rig = await setUp();
    rig.configure("omp", {
      modelRoles: { smol: W },
      compaction: { thresholdTokens: 50_000, keepRecentTokens: 10, methodOrder: ["soft"] },
    });
    rig.script(A, [{ text: "one" }, { text: "two", inputTokens: 70_000 }, BAD_KEY]);
    const session = await rig.rpc("omp", alone(pinned ? overlay("pins") : []));
    await session.prompt("first ".repeat(200));
    await session.send("prompt", { message: "second ".repeat(200) });
    await until(() => session.events.some(({ type }) => type === "auto_compaction_end"));
    await session.close();
    expect(rig.asked().length).toBeGreaterThan(2);
    expect(rig.asked().includes(W)).toBe(!pinned);
  });

  test.each([true, false])("Anthropic is offered a fallback model only without it (pinned: %s)", async (pinned) => {
    const model = "anthropic/claude-fable-5";
    const rig = await setUp({ models: [{ name: model, api: "anthropic-messages" }] });
    rig.configure("omp", { providers: { anthropic: { serverSideFallback: true } } });
    expect(await askedWith(rig, pinned ? overlay("pins") : [], model)).toEqual([model]);
    expect("fallbacks" in rig.requests[0].body).toBe(!pinned);
  });

  test.each([true, false])("prewalk hands over to smol only without it (pinned: %s)", async (pinned) => {
    const rig = await setUp();
    rig.configure("omp", { modelRoles: { smol: W }, prewalk: { enabled: true } });
    rig.script(A, [PLAN_TODO, { tool: { name: "write", args: { path: "x.txt", content: "x" } } }, { text: "done" }]);
    expect((await askedWith(rig, pinned ? overlay("pins") : [])).includes(W)).toBe(!pinned);
  });
});

test("no-hops.yml stops and reports, whatever the chains say", async () => {
  const rig = await setUp();
  rig.configure("omp", { retry: { fallbackChains: { default: [W] } } });
  rig.script(A, BAD_KEY);
  expect(await askedWith(rig, [])).toEqual([A, W]);
  expect(await askedWith(rig, overlay("no-hops"))).toEqual([A]);
});

test("seal-one-model.yml empties one chain, at every level, and no other", async () => {
  const rig = await setUp(named);
  rig.configure("omp", { retry: { fallbackChains: { default: [W], [`${SOL}:high`]: [W] } } });
  rig.script(SOL, BAD_KEY);
  rig.script(A, BAD_KEY);
  expect(await askedWith(rig, [], `${SOL}:high`)).toEqual([SOL, W]);
  expect(await askedWith(rig, overlay("seal-one-model"), `${SOL}:high`)).toEqual([SOL]);
  expect(await askedWith(rig, overlay("seal-one-model"))).toEqual([A, W]);
});

test.each([
  ["default", [A, SOL]],
  ["slow", [A, OPUS]],
  ["vision", [A, SONNET]],
  ["plan", [A]],
])("role-chains.yml gives the %s role its own chain", async (role, expected) => {
  const rig = await setUp(named);
  rig.configure("omp", { modelRoles: { default: C, [role]: A } });
  rig.script(A, BAD_KEY);
  const session = await rig.rpc("omp", alone(overlay("role-chains"), role === "default" ? A : C));
  if (role !== "default") await session.choose(A);
  await session.prompt();
  expect(rig.asked()).toEqual(expected);
});

describe("the generated overlay", () => {
  test("example-policy.yml is fresh, and keeps its class on omp", async () => {
    const rig = await setUp(named);
    const { stdout } = await rig.cli(["overlay"], { env: { EVENKEEL_POLICY: root("examples/policy.yml") } });
    expect(readFileSync(root("overlays/example-policy.yml"), "utf8")).toBe(stdout);
    rig.configure("omp", { retry: { fallbackChains: { default: [W] } } });
    rig.script(SOL, BAD_KEY);
    expect(await askedWith(rig, overlay("example-policy"), SOL)).toEqual([SOL, SONNET]);
  });

  test("holds against hostile chains, leaves other models theirs, and the global config as it was", async () => {
    const rig = await setUp();
    rig.configure("omp", {
      retry: { fallbackChains: { default: [W], "a/*": [W], [`${A}:high`]: [W], [B]: [W], [C]: [W] } },
    });
    const before = rig.read("home/.omp/agent/config.yml");
    for (const model of [A, B, C]) rig.script(model, BAD_KEY);
    expect(await askedWith(rig, await rig.overlay(), `${A}:high`)).toEqual([A, B]);
    expect(await askedWith(rig, await rig.overlay(), C)).toEqual([C, W]);
    expect(rig.read("home/.omp/agent/config.yml")).toBe(before);
  });

  test("makes fallback_models the default chain, for models in no class only", async () => {
    const rig = await setUp({ policy: { classes: { strong: [A] }, fallback: { fallback_models: [W] } } });
    for (const model of [A, C]) rig.script(model, BAD_KEY);
    expect(await askedWith(rig, await rig.overlay(), C)).toEqual([C, W]);
    expect(await askedWith(rig, await rig.overlay())).toEqual([A]);
  });

  test("carries the wait budget: a short reset is waited for, a long one is not", async () => {
    const rig = await setUp({ policy: { classes: { strong: [A] }, fallback: { max_wait_seconds: 5 } } });
    const limited = (ms: number) => ({
      status: 200,
      body: { error: { code: 429, message: `Rate limit reached retry-after-ms=${ms}` } },
    });
    rig.script(A, [limited(1500), limited(1500), { text: "done" }]);
    expect((await rig.print("omp", alone(await rig.overlay()))).code).toBe(0);
    rig.script(A, limited(20_000));
    expect(await askedWith(rig, await rig.overlay())).toEqual([A, A]);
  });
});
