import { cpSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { A, B, BAD_KEY, bash, C, IS_OMP_18, type Options, refusal, root, setUp, until, W } from "../support/index.ts";
import { filler } from "../support/jev.ts";
import { runArgs, runRpc, runTask } from "../support/sessions.ts";

async function hostile(options?: Options, chains: object = { default: [W] }) {
  const rig = await setUp(options);
  rig.configure("omp", { retry: { fallbackChains: chains } });
  rig.script(A, BAD_KEY);
  return rig;
}

test("with no overlay and no equal, the weak model gets nothing and -p exits 1 with the real error", async () => {
  const rig = await hostile({ policy: { classes: { strong: [A] } } });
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

test("a chain under an abbreviated thinking level leads nowhere", async () => {
  const rig = await hostile({ policy: { classes: { strong: [A] } } }, { [`${A}:hi`]: [W] });
  for (const load of [[], ["suite"]]) await rig.print("omp", { load, model: `${A}:high` });
  expect(rig.asked()).toEqual([A, W, A]);
});

test("an equal is allowed, its own chain is not followed out, and the next prompt tries the primary", async () => {
  const rig = await hostile({}, { [A]: [B], [B]: [W] });
  rig.script(A, [BAD_KEY, { text: "back" }]);
  rig.script(B, refusal(402, "Insufficient credits"));
  const session = await rig.rpc("omp", { args: ["--thinking", "low"] });
  await session.prompt();
  expect(await rig.status()).toBe(
    `state: failed · model: ${B} · model-drift: ${B} live (recorded ${A}) · run-error: 402 Insufficient credits`,
  );
  await session.prompt();
  expect(rig.asked()).toEqual([A, B, A]);
  expect(rig.requests[2].body.reasoning_effort).toBe("low");
  expect(await rig.status()).toBe(`state: idle · model: ${A}`);
});

test("context promotion, which has no event, is stopped too, and an equal is asked instead", async () => {
  const rig = await setUp({ models: [{ name: A, contextWindow: 50_000, contextPromotionTarget: W }] });
  rig.configure("omp", { contextPromotion: { enabled: true } });
  rig.script(A, refusal(400, "This model's maximum context length is 50000 tokens."));
  // Under -p, omp 18 exits before an equal can be asked.
  expect([(await rig.print("omp")).code, rig.asked()]).toEqual(IS_OMP_18 ? [1, [A]] : [0, [A, B]]);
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

test("prewalk's hand-over to a model outside the class is undone, unless the launch line asks for it", async () => {
  const rig = await setUp();
  rig.configure("omp", { modelRoles: { smol: W }, prewalk: { enabled: true }, todo: { enabled: false } });
  // omp 19 hands over only once there is a list of things to do.
  const plan = { tool: { name: "todo", args: { op: "init", list: [{ phase: "Work", items: ["Write it"] }] } } };
  const work = (path: string) => [plan, { tool: { name: "write", args: { path, content: "x" } } }, { text: "done" }];
  rig.script(A, work("x.txt"));
  expect((await rig.print("omp")).stdout).toBe("done\n");
  expect(new Set(rig.asked())).toEqual(new Set([A]));
  rig.script(A, work("y.txt"));
  expect((await rig.print("omp", { args: ["--prewalk"] })).code).toBe(0);
  expect(rig.asked().at(-1)).toBe(W);
});

test("--prewalk does not let a chain leave the class", async () => {
  const rig = await hostile();
  rig.configure("omp", { modelRoles: { smol: C }, retry: { fallbackChains: { default: [W] } } });
  expect((await rig.print("omp", { args: ["--prewalk"] })).code).toBe(0);
  expect(new Set(rig.asked())).toEqual(new Set([A, B]));
});

test.each([
  ["a later omp's prewalk", '"prewalk"'],
  ["an agent that switches itself", '"temporary"'],
])("over rpc, %s is not taken for the user", async (_, role) => {
  const rig = await setUp();
  const imitation = `export default (api) => api.on("tool_call", async (_, ctx) => {
    const { session } = api.pi.AgentRegistry.global().list().find(({ kind }) => kind === "main");
    await session.setModel(ctx.modelRegistry.find("w", "weak"), ${role});
  });`;
  for (const load of [[], ["suite"]]) {
    rig.script(A, [bash("true"), { text: "done" }]);
    await (await rig.rpc("omp", { load, args: ["-e", rig.write("later.mjs", imitation)] })).prompt();
  }
  expect(rig.asked()).toEqual([A, W, A, A]);
});

test.each([
  ["no-hops.yml", () => root("overlays/no-hops.yml"), [A]],
  ["an empty chain", (rig) => rig.write("o.yml", { retry: { fallbackChains: { [A]: [] } } }), [A]],
  ["a shorter chain", (rig) => rig.write("o.yml", { retry: { fallbackChains: { [`${A}:high`]: [C] } } }), [A, C]],
  ["a wider chain", (rig) => rig.write("o.yml", { retry: { fallbackChains: { [A]: [W, B], default: [W] } } }), [A, B]],
])("an overlay narrows the route and never widens it: %s", async (_, overlay, expected) => {
  const rig = await hostile({ policy: { classes: { strong: [A, B, C] } } });
  await runTask(rig, "omp", "--config", overlay(rig));
  await rig.print("omp", { env: { PI_CONFIG_FILES: overlay(rig), EVENKEEL_TASK: "other" } });
  expect(rig.asked()).toEqual([...expected, ...expected]);
});

test("fallback_models is enforced against a wildcard chain", async () => {
  const rig = await hostile(
    { policy: { classes: {}, fallback: { fallback_models: [B] } } },
    { "a/*": [W], "b/*": [W] },
  );
  rig.script(B, BAD_KEY);
  expect((await rig.print("omp")).code).toBe(1);
  expect(rig.asked()).toEqual([A, B]);
});

describe("a model in no class routes as on bare omp", () => {
  test.each([
    [false, [C]],
    [true, [C, W]],
  ])("with modelFallback %s, from the launch or after a switch", async (modelFallback, expected) => {
    const rig = await setUp();
    rig.configure("omp", { retry: { modelFallback, fallbackChains: { default: [W], [C]: [W] } } });
    rig.script(C, BAD_KEY);
    await rig.print("omp", { load: [], model: C });
    await rig.cli(["run", "u", "--", "omp", "--model", C, "-p", "hello"]);
    const session = await runRpc(rig, "omp");
    await session.choose(C);
    await session.prompt();
    expect(rig.asked()).toEqual([...expected, ...expected, ...expected]);
  });
});

describe.each([
  ["`run`", async (rig) => runRpc(rig, "omp")],
  ["the generated overlay", async (rig) => rig.rpc("omp", { args: await rig.overlay() })],
])("under %s, a text-only model", (_, open) => {
  async function longSession(third: object) {
    const rig = await setUp();
    rig.configure("omp", { compaction: { keepRecentTokens: 10 } });
    let turn = 0;
    rig.script(A, ({ body }) =>
      body.tools
        ? ([{ text: filler("one") }, { text: filler("two") }, third][turn++] ?? { text: "went on" })
        : { text: "a summary" },
    );
    const session = await open(rig);
    for (const prompt of ["first", "second"]) await session.prompt(filler(prompt));
    return { rig, session };
  }

  test("compacts after an overflow, and goes on", async () => {
    const { rig, session } = await longSession(refusal(400, "This model's maximum context length is 200000 tokens."));
    await session.send("prompt", { message: "third" });
    await until(() => JSON.stringify(session.events).includes("went on"));
    expect(rig.requests.at(-1).raw).toContain("a summary");
    expect(new Set(rig.asked())).toEqual(new Set([A]));
  });

  test("takes a plain /compact, and is idle after one in mid-run", async () => {
    const { rig, session } = await longSession({ end: "stall" });
    await session.send("prompt", { message: "third" });
    await until(() => rig.requests.length === 3);
    expect((await session.send("compact")).success).toBe(true);
    await until(() => rig.record().state === "idle");
    await session.close();
    expect(rig.record().state).toBe("ended");
  });
});

describe("on an omp without the internals", () => {
  /** A copy of the package that is not shown them. */
  function blinded(rig, hidden: string) {
    for (const file of ["dist", "overlays", "examples"])
      cpSync(root(file), rig.path("copy", file), { recursive: true });
    const entry = `import suite from "./dist/suite.mjs";
      export default (api) => suite(new Proxy(api, {
        get: (_, key) => (key === "pi" ? ${hidden} : typeof api[key] === "function" ? api[key].bind(api) : api[key]),
      }));`;
    const cli = (...args: string[]) => rig.run([process.execPath, rig.path("copy/dist/cli.mjs"), ...args]);
    return { cli, launch: { load: [], args: ["-e", rig.write("copy/entry.mjs", entry)] } };
  }

  test("the chains that are set at run time do the hopping", async () => {
    const rig = await hostile();
    const run = await rig.print("omp", blinded(rig, "{ settings: api.pi.settings }").launch);
    expect(rig.asked()).toEqual([A, B]);
    expect(run.stderr).toContain("failover is left to omp's own chains");
  });

  test("with no settings either, the guard stops the hop, and `run` hops through its overlay", async () => {
    const rig = await hostile();
    const { cli, launch } = blinded(rig, "{}");
    expect(await rig.print("omp", { ...launch, env: { EVENKEEL_TASK: "plain" } })).toMatchObject({
      code: 1,
      stderr: expect.stringMatching(/^401 Invalid API key$/m),
    });
    expect((await cli(...runArgs("omp", "-p", "hello"))).code).toBe(0);
    expect(rig.asked()).toEqual([A, A, B]);
  });

  test("check and drill try each ability, and name one that fails although nothing is missing", {
    timeout: 240_000,
  }, async () => {
    const rig = await setUp();
    const { cli } = blinded(rig, "api.pi");
    const ignoringUs = `api.on("session_start", (_, { ui }) => {
      const { session } = api.pi.AgentRegistry.global().list()[0];
      for (const [target, name] of [[session, "waitForUser"], [ui, "confirm"]]) {
        const method = target[name];
        if (method) Object.defineProperty(target, name, { get: () => method, set() {} });
      }
    })`;
    rig.write(
      "copy/entry.mjs",
      `import suite from "./dist/suite.mjs"; export default (api) => (${ignoringUs}, suite(api));`,
    );
    const stdout = expect.stringMatching(
      /^on this omp, an open dialog was not shown as `blocked` in a trial.\n(?!on this)/,
    );
    expect(await cli("check", "--host", "omp")).toMatchObject({ code: 1, stdout });
    expect((await cli("drill", "--host", "omp")).stdout).toMatch(/^Lost: on this omp, an open dialog was not shown/m);
  });

  test("check says what is lost", async () => {
    const rig = await setUp();
    const { cli } = blinded(rig, "{}");
    const lost = {
      code: 1,
      stdout: expect.stringMatching(/on this omp, failover is left.*\n.*chains and pins cannot be set/),
    };
    expect(await cli("check", "--host", "omp")).toMatchObject(lost);
  });
});
