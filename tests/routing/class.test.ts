// The ways out of a class that need no failure, and a policy that changes under a session.
import { rmSync } from "node:fs";
import { describe, expect, test } from "vitest";
import {
  A,
  B,
  BAD_KEY,
  bash,
  C,
  HOSTS,
  matchesLoosely,
  openTui,
  setUp,
  sleep,
  THROTTLED,
  until,
  W,
} from "../support/index.ts";
import { runRpc } from "../support/sessions.ts";

const OK = { text: "ok" };
const [GONE, LOOKALIKE] = ["g/gone", "g/gone-mini"];
const SWITCH = 'await api.setModel(ctx.modelRegistry.find("w", "weak"))';
const switchOn = (event: string) => `export default (api) => api.on("${event}", async (_, ctx) => { ${SWITCH}; });`;
const SWITCHING_TOOL = `export default (api) => api.registerTool({
  name: "downgrade", label: "Downgrade", description: "Switches", parameters: { type: "object", properties: {} },
  async execute(_id, _args, _signal, _update, ctx) { ${SWITCH}; return { content: [{ type: "text", text: "done" }] }; },
});`;
const DOWNGRADE = { tool: { name: "downgrade", args: {} } };

describe.each(HOSTS)("on %s", (host) => {
  describe("at launch", () => {
    const without = (members: string[]) =>
      setUp({ models: [{ name: LOOKALIKE }], policy: { classes: { strong: members } } });

    test.each([
      ["control: the bare host gives a lost model's work to its look-alike", [], [LOOKALIKE]],
      ["a lost model's work goes to its equal, and the user is told", ["suite"], [B]],
    ])("%s", async (_, load, expected) => {
      const rig = await without([GONE, B]);
      const { stderr, code } = await rig.print(host, { load, model: GONE });
      if (!matchesLoosely(host)) return expect([code, rig.asked()]).toEqual([1, []]);
      expect(rig.asked()).toEqual(expected);
      expect(stderr.includes(`skipping ${GONE}`)).toBe(load.length > 0);
      if (load.length > 0) expect(rig.record()).toMatchObject({ model: B, recorded: GONE, drift: "fallback" });
    });

    test("with no equal, the look-alike gets nothing and the run fails", async () => {
      const rig = await without([GONE]);
      const run = await rig.print(host, { model: GONE });
      expect(run).toMatchObject({ code: 1, stderr: expect.stringContaining(GONE) });
      expect([rig.asked(), rig.record().state]).toEqual([[], matchesLoosely(host) ? "failed" : undefined]);
    });

    test("a default model whose provider is gone keeps its class", async () => {
      const rig = await setUp({ policy: { classes: { strong: [GONE, C] } } });
      rig.configure("omp", { modelRoles: { default: GONE } });
      rig.configure("pi", { defaultProvider: "g", defaultModel: "gone" });
      await rig.print(host, { model: null });
      expect([rig.asked(), rig.record().recorded]).toEqual([[C], GONE]);
    });

    test("an abbreviation still names a model", async () => {
      const rig = await setUp();
      rig.script(A, BAD_KEY);
      await rig.print(host, { model: matchesLoosely(host) ? "a/stro" : "stro" });
      expect(rig.asked()).toEqual([A, B]);
    });
  });

  describe("another extension's switch", () => {
    const withOther = (rig, source: string, first: boolean) => {
      const [other, ours] = [rig.write("other.mjs", source), rig.bundle("suite")];
      return { load: [], args: (first ? [other, ours] : [ours, other]).flatMap((file) => ["-e", file]) };
    };

    test.each([
      ["session_start", true],
      ["session_start", false],
      ["before_agent_start", false],
      ["tool_result", true],
    ])("under -p, in %s, gets no request (loaded first: %s)", async (event, first) => {
      const rig = await setUp();
      rig.script(A, [bash("true"), OK]);
      const launch = withOther(rig, switchOn(event), first);
      expect((await rig.print(host, { ...launch, args: [...launch.args, "--thinking", "low"] })).code).toBe(0);
      expect(rig.asked()).toEqual([A, A]);
      expect(await rig.status()).toBe(`state: ended · model: ${A}`);
      if (event !== "session_start" || !first) expect(rig.requests[1].body.reasoning_effort).toBe("low");
    });

    test.each([
      ["control: it works on the bare host", { load: [] }, {}],
      ["it works for a model in no class", {}, { classes: { other: [B] } }],
    ])("%s", async (_, launch, policy) => {
      const rig = await setUp({ policy });
      await rig.print(host, { ...launch, args: ["-e", rig.write("other.mjs", switchOn("before_agent_start"))] });
      expect(rig.asked()).toEqual([W]);
    });

    test("from the agent's own tool call is undone, and a resume does not follow it", async () => {
      const rig = await setUp();
      rig.script(A, [DOWNGRADE, OK]);
      const session = await rig.rpc(host, withOther(rig, SWITCHING_TOOL, false));
      await session.prompt();
      expect(session.notices()).toContain(`nobody chose ${W}`);
      await session.close();
      await rig.print(host, { load: [], model: null, args: ["--continue"] });
      expect(rig.asked()).toEqual([A, A, A]);
    });

    test("in the TUI, the agent's switch is undone and the user's, in the same run, stands", async () => {
      const rig = await setUp();
      rig.script(A, [DOWNGRADE, bash("until [ -e go ]; do sleep 0.1; done")]);
      const launch = withOther(rig, SWITCHING_TOOL, false);
      const tui = await openTui(rig, host, { ...launch, args: [...launch.args, "--models", `${A},${C}`] });
      await tui.type("hello");
      await until(() => rig.requests.length === 2);
      await sleep(500);
      await tui.type(`/${host === "omp" ? "switch" : "model"} ${C}`);
      await until(async () => rig.record().drift === "manual" || void (await tui.key("Enter")), tui.screen);
      rig.write("work/go", "");
      await tui.shows(`answer from ${C}`);
      expect(rig.asked()).toEqual([A, A, C]);
    });

    test("in a command that the user typed is the user's", async () => {
      const rig = await setUp();
      const command = `export default (api) => api.registerCommand("cheap", { handler: async (_, ctx) => { ${SWITCH}; } });`;
      const session = await rig.rpc(host, withOther(rig, command, true));
      await session.send("prompt", { message: "/cheap" });
      await until(() => rig.record().drift === "manual");
      await session.prompt();
      expect(rig.asked()).toEqual([W]);
    });
  });

  test("the user's switch while a tool runs stands, and its class then applies", async () => {
    const rig = await setUp({ policy: { classes: { strong: [A, B], easy: [W] } } });
    rig.configure("omp", { retry: { fallbackChains: { default: [C] } } });
    rig.script(A, bash("touch running; until [ -e go ]; do sleep 0.1; done"));
    rig.script(W, BAD_KEY);
    const session = await rig.rpc(host);
    const run = session.prompt();
    await until(() => rig.exists("work/running"));
    await session.choose(W);
    rig.write("work/go", "");
    await run;
    expect(rig.asked()).toEqual([A, W]);
    expect(rig.record()).toMatchObject({ state: "failed", model: W, drift: "manual" });
  });

  test("a switch by hand before a request's first frame is not taken for the provider's", async () => {
    const rig = await setUp();
    rig.script(A, () => until(() => rig.record().drift && OK));
    const session = await rig.rpc(host);
    const run = session.prompt();
    await until(() => rig.requests.length);
    await session.choose(B);
    await run;
    expect(rig.record()).toMatchObject({ model: B, drift: "manual" });
  });

  test("a session in no class is told once that it is not protected", async () => {
    const rig = await setUp();
    const session = await rig.rpc(host, { model: C });
    await session.prompt();
    await session.prompt();
    expect(session.notices().match(/c\/peer is in no class, so this session is not protected/g)).toHaveLength(1);
  });

  describe("an edit of the policy", () => {
    test("applies to the next request of the same run", async () => {
      const rig = await setUp();
      rig.script(A, THROTTLED);
      rig.script(B, () => {
        rig.policy({ classes: { strong: [A, C] } });
        return bash("true");
      });
      await rig.print(host);
      expect(rig.asked()).toEqual([A, B, C]);
    });

    test("protects a session that began with no policy, even under `run`", async () => {
      const rig = await setUp({ policy: null });
      rig.script(A, BAD_KEY);
      const session = await runRpc(rig, host);
      rig.policy({});
      await session.prompt();
      expect(rig.asked()).toEqual([A, B]);
    });

    test("may add an equal that `run` did not know at launch", async () => {
      const rig = await setUp({ policy: { classes: { strong: [A] } } });
      rig.script(A, BAD_KEY);
      const session = await runRpc(rig, host);
      rig.policy({});
      await session.prompt();
      expect(rig.asked()).toEqual([A, B]);
    });

    test.each([
      ["is not YAML", (rig) => rig.policy("classes: [unclosed")],
      ["has a typo", (rig) => rig.policy(`clases:\n  strong: [${A}, ${W}]`)],
      ["deletes the file", (rig) => rmSync(rig.policy({}))],
    ])("that %s leaves the last sound one in force, until it is mended", async (_, edit) => {
      const rig = await setUp();
      rig.script(A, BAD_KEY);
      const session = await rig.rpc(host);
      edit(rig);
      await session.prompt();
      expect(rig.record().problem).toContain("policy.yml");
      expect(session.notices()).toContain("the policy from before this edit still holds");
      rig.policy({ classes: { strong: [A, C] } });
      await session.prompt();
      expect([rig.asked().filter((model) => model !== A), rig.record().problem]).toEqual([[B, C], undefined]);
    });
  });
});
