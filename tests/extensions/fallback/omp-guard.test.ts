import { expect, test } from "vitest";
import { A, B, BAD_KEY, C, type Options, refusal, setUp, W } from "../../support/index.ts";

async function hostile(options?: Options, chains: object = { default: [W] }) {
  const rig = await setUp(options);
  rig.configure("omp", { retry: { fallbackChains: chains } });
  rig.script(A, BAD_KEY);
  return rig;
}

test("with no overlay, the weak model gets nothing and -p exits 1 with the real error", async () => {
  const rig = await hostile();
  const run = await rig.print("omp", { load: ["fallback"] });
  expect(rig.asked()).toEqual([A]);
  expect(run.code).toBe(1);
  expect(run.stderr).toMatch(/^401 Invalid API key$/m);
  expect(run.stderr).not.toContain("aborted");
});

test.each([
  ["without the guard", {}, { load: ["live-model"] }],
  ["with no policy", { policy: null }, {}],
  ["for a model in no class", { policy: { classes: { other: [B] } } }, {}],
])("control: omp reaches the weak model %s", async (_, options, launch) => {
  const rig = await hostile(options);
  expect((await rig.print("omp", launch)).code).toBe(0);
  expect(rig.asked()).toEqual([A, W]);
});

test("an abbreviated key beats the overlay, but not the guard", async () => {
  const rig = await hostile({}, { [`${A}:hi`]: [W] });
  const launch = { args: await rig.hopping("omp"), model: `${A}:high` };
  await rig.print("omp", { ...launch, load: [] });
  await rig.print("omp", launch);
  expect(rig.asked()).toEqual([A, W, A]);
});

test("an equal is allowed, its own chain is not followed out, and the next prompt tries the primary", async () => {
  const rig = await hostile({}, { [A]: [B], [B]: [W] });
  rig.script(A, [BAD_KEY, { text: "back" }]);
  rig.script(B, refusal(402, "Insufficient credits"));
  const session = await rig.rpc("omp", { args: ["--thinking", "low"] });
  await session.prompt();
  expect(await rig.status()).toBe(`state: failed · model: ${A} · run-error: 402 Insufficient credits`);
  await session.prompt();
  expect(rig.asked()).toEqual([A, B, A]);
  expect(rig.requests[2].body.reasoning_effort).toBe("low");
  expect(await rig.status()).toBe(`state: idle · model: ${A}`);
});

test("the user's own choice is never vetoed, and its class then applies", async () => {
  const rig = await hostile({ policy: { classes: { strong: [A, B], easy: [W] } } }, { default: [C] });
  rig.script(W, [{ text: "fine" }, BAD_KEY]);
  const session = await rig.rpc("omp");
  await session.choose(W);
  await session.prompt();
  await session.prompt();
  expect(rig.asked()).toEqual([W, W]);
});

test("context promotion, which has no event, is stopped too", async () => {
  const rig = await setUp({ models: [{ name: A, contextWindow: 50_000, contextPromotionTarget: W }] });
  rig.configure("omp", { contextPromotion: { enabled: true } });
  rig.script(A, refusal(400, "This model's maximum context length is 50000 tokens."));
  expect((await rig.print("omp")).code).toBe(1);
  expect(rig.asked()).toEqual([A]);
});

test.each([
  ["hops are disabled", { fallback: { enabled: false } }],
  ["a model is in two classes", { classes: { x: [A, B], y: [B] } }],
  ["the policy is not YAML", "classes: [unclosed"],
  ["`classes` is misspelt", `clases:\n  strong: [${A}, ${B}]`],
])("not even an equal is asked when %s", async (_, policy) => {
  const rig = await hostile({ policy }, { default: [B] });
  expect((await rig.print("omp")).code).toBe(1);
  expect(rig.asked()).toEqual([A]);
});

test("max_fallback_attempts bounds omp's hops", async () => {
  const rig = await hostile({ policy: { classes: { strong: [A, B, C] }, fallback: { max_fallback_attempts: 1 } } });
  rig.script(B, BAD_KEY);
  expect((await rig.print("omp", { args: await rig.hopping("omp") })).code).toBe(1);
  expect(rig.asked()).toEqual([A, B]);
});

test.each([
  [["suite"], false],
  [["live-model"], true],
])("a subagent is held to its own launch model's class, and leaves the record alone (%s)", async (load, leaks) => {
  const rig = await setUp({ policy: { classes: { strong: [A, B], easy: [C] } } });
  rig.configure("omp", {
    modelRoles: { task: C, smol: A },
    async: { enabled: false },
    retry: { fallbackChains: { [C]: [W] } },
  });
  const task = { name: "task", args: { context: "none", tasks: [{ name: "Kid", agent: "task", task: "say hi" }] } };
  let during: string | undefined;
  rig.script(A, (request) => (request.body.tools && !rig.asked().includes(C) ? { tool: task } : { text: "done" }));
  rig.script(C, () => {
    during = rig.record().model;
    return BAD_KEY;
  });
  expect((await rig.print("omp", { load })).code).toBe(0);
  expect(rig.asked().includes(W)).toBe(leaks);
  expect(during).toBe(A);
  expect(await rig.status()).toBe(`state: ended · model: ${A}`);
});

test.each([
  [["fallback"], false],
  [[], true],
])("a compaction summary stays in the class with no overlay (%s)", async (load, leaks) => {
  const rig = await setUp();
  rig.configure("omp", { modelRoles: { smol: W, slow: B }, compaction: { keepRecentTokens: 10 } });
  rig.script(A, [{ text: "one" }, { text: "two" }, BAD_KEY]);
  const session = await rig.rpc("omp", { load });
  await session.prompt("first ".repeat(200));
  await session.prompt("second ".repeat(200));
  expect((await session.send("compact")).success).toBe(true);
  expect(new Set(rig.asked())).toEqual(new Set([A, leaks ? W : B]));
});

test.each([
  ["a content refusal", refusal(400, "Blocked by the content filter"), [A, A]],
  ["a malformed conversation", refusal(400, "messages.3: a tool result is missing"), [A, A]],
  ["an unexplained 400", refusal(400, "No"), [A, B, B]],
])("omp's hop after %s is overruled only if the words blame the request", async (_, failure, expected) => {
  const rig = await setUp();
  rig.script(A, [failure, { text: "fine" }]);
  const session = await rig.rpc("omp", { args: await rig.hopping("omp") });
  await session.prompt();
  await session.prompt();
  expect(rig.asked()).toEqual(expected);
  expect(await rig.cooldowns()).toEqual([]);
});

test("prewalk's hand-over to a model outside the class is stopped, unless the launch line asks for it", async () => {
  const rig = await setUp();
  rig.configure("omp", { modelRoles: { smol: W }, prewalk: { enabled: true }, todo: { enabled: false } });
  rig.script(A, [{ tool: { name: "write", args: { path: "x.txt", content: "x" } } }, { text: "done" }]);
  expect((await rig.print("omp")).code).toBe(1);
  expect(rig.asked()).toEqual([A]);
  rig.script(A, [{ tool: { name: "write", args: { path: "y.txt", content: "y" } } }, { text: "done" }]);
  expect((await rig.print("omp", { args: ["--prewalk"] })).code).toBe(0);
  expect(rig.asked().at(-1)).toBe(W);
});

test("--prewalk does not let a chain leave the class", async () => {
  const rig = await hostile();
  rig.configure("omp", { modelRoles: { smol: C }, retry: { fallbackChains: { default: [W] } } });
  expect((await rig.print("omp", { args: ["--prewalk"] })).code).toBe(1);
  expect(rig.asked()).toEqual([A]);
});
