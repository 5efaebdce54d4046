import { existsSync, readdirSync, statSync } from "node:fs";
import { join } from "shlex";
import { describe, expect, test } from "vitest";
import { A, B, BAD_KEY, bash, C, HOSTS, openTui, refusal, setUp, until, W } from "../../support/index.ts";
import { APIS } from "../../support/wires/index.ts";

const RECORD = "home/.local/state/evenkeel/tasks/t/live-model";
const load = ["live-model", "fallback"];

describe.each(HOSTS)("on %s", (host) => {
  test("the record follows a start, a fallback, a revert, a manual switch, a new session and the exit", async () => {
    const rig = await setUp();
    rig.write(RECORD, "version=1\nstate=failed\nmodel=old/one\nerror=stale\npid=1\npid_start=x\nupdated=then\n");
    const states = [];
    rig.script(A, (_, count) => (count ? { text: "back" } : refusal(429, "Rate limit reached retry-after-ms=100000")));
    rig.script(B, () => {
      states.push(rig.record().state);
      return { text: "ok" };
    });
    const session = await rig.rpc(host, { load });
    expect(await rig.status()).toBe(`state: failed · model: ${A} · run-error: stale`); // Until the next run.
    expect(rig.record()).toMatchObject({ state: "failed", model: A, recorded: A, host, pid: `${session.child.pid}` });
    expect([statSync(rig.path(RECORD)).mode & 0o777, statSync(rig.state("tasks")).mode & 0o777]).toEqual([
      0o600, 0o700,
    ]);

    await session.prompt();
    expect(await rig.status()).toBe(`state: idle · model: ${B} · model-drift: ${B} live (recorded ${A})`);
    expect(rig.record()).toMatchObject({ drift: "fallback", reason: expect.stringMatching(/^rate limit: 429/) });
    expect(states).toEqual(["working"]);

    await rig.cli(["cooldowns", "--clear"]);
    await session.prompt();
    expect(await rig.status()).toBe(`state: idle · model: ${A}`);

    await session.choose(C);
    await until(() => rig.record().drift === "manual");
    await session.send("new_session");
    const { provider, id } = (await session.send("get_state")).data.model;
    expect(rig.record()).toMatchObject({ state: "idle", recorded: A, model: `${provider}/${id}` });
    await session.close();
    expect(rig.record().state).toBe("ended");
  });

  test("an unrecovered error is one safe line, and the next run clears it", async () => {
    const rig = await setUp({ policy: { classes: { strong: [A] } } });
    const nasty = `bad\nmodel=w/weak · \x1b[31m<b>key</b> sk-abc123def456ghi789jkl0 ${"x".repeat(500)}`;
    rig.script(A, [refusal(400, nasty), { text: "fine" }]);
    const session = await rig.rpc(host, { load });
    await session.prompt();
    expect((await rig.status()).split(" · ")).toHaveLength(3);
    expect(rig.record()).toMatchObject({
      state: "failed",
      model: A,
      error: expect.stringMatching(/^400:? bad model=w\/weak - key \[secret\] x+…$/),
    });
    expect(rig.record().error).toHaveLength(200);
    await session.prompt();
    expect(await rig.status()).toBe(`state: idle · model: ${A}`);
  });

  test("an abort on a healthy stand-in is no failure", async () => {
    const rig = await setUp();
    rig.script(A, BAD_KEY);
    rig.script(B, { end: "stall" });
    const session = await rig.rpc(host, { load });
    const run = session.prompt();
    await until(() => rig.asked().includes(B));
    await session.send("abort");
    await run;
    expect(await rig.status()).toMatch(/^state: idle/);
  });

  test.each(["SIGKILL", "SIGTERM"])("a worker stopped by %s mid-run is dead", async (signal) => {
    const rig = await setUp();
    rig.script(A, { end: "stall" });
    const worker = rig.start([...rig.command(host, { load }), "-p", "go"], { env: { EVENKEEL_TASK: "t" } });
    worker.child.stdin.end();
    await until(() => rig.requests.length);
    expect((await rig.cli(["status", "--check"])).code).toBe(0);
    worker.child.kill(signal);
    await worker.finished;
    expect(await rig.status()).toBe(`state: dead · model: ${A}`);
    expect((await rig.cli(["status", "--check"])).code).toBe(1);
  });

  test.each(APIS)("another model answering over %s is drift, and a dated snapshot is not", async (api) => {
    const rig = await setUp({ models: [{ name: A, api }], policy: { classes: { strong: [A, B], cheap: [W] } } });
    rig.script(A, [
      { text: "one", servedBy: "weak" },
      { text: "two", servedBy: "strong-2026-11-02" },
    ]);
    const session = await rig.rpc(host, { load });
    await session.prompt();
    expect(rig.record()).toMatchObject({ model: "a/weak", drift: "other" });
    await session.prompt();
    expect(await rig.status()).toBe(`state: idle · model: ${A}`);
  });

  test.each([
    ["a gateway's alias is a notice", "g/team-large", "notice"],
    ["a catalogue model is a substitution", "g/gpt-4.1", "drift"],
  ])("a catalogue model's name in the first reply for %s", async (_, model, key) => {
    const rig = await setUp({ models: [{ name: model, reasoning: false }], policy: { classes: { strong: [model] } } });
    rig.script(model, { text: "ok", servedBy: "gpt-4o-mini" });
    await rig.print(host, { model });
    expect(["notice", "drift"].filter((name) => rig.record()[name])).toEqual([key]);
  });

  test.each(["x-litellm-attempted-fallbacks", "cf-aig-step"])(
    "a gateway's %s is its word that it fell back",
    async (header) => {
      const rig = await setUp();
      rig.script(
        A,
        ["0", "1"].map((count) => ({ text: "ok", headers: { [header]: count } })),
      );
      const session = await rig.rpc(host, { load });
      await session.prompt();
      expect(rig.record().drift).toBeUndefined();
      await session.prompt();
      expect(rig.record()).toMatchObject({ model: "a/fallback-for-strong", drift: "other" });
    },
  );

  test("a name that cannot be placed is a notice with the line to add, and a change in mid-session is drift", async () => {
    const rig = await setUp();
    rig.script(
      A,
      ["internal-7", "internal-7", "internal-7", "internal-8"].map((servedBy) => ({ text: "ok", servedBy })),
    );
    const session = await rig.rpc(host, { load });
    await session.prompt();
    const line = 'a/strong: ["internal-7"]';
    expect(rig.record()).toMatchObject({ model: A, notice: expect.stringContaining(line) });
    expect([rig.record().drift, (await rig.cli(["status", "--check"])).code]).toEqual([undefined, 0]);
    rig.policy(`classes:\n  strong: [${A}, ${B}]\naliases:\n  ${line}\n`);
    await session.prompt();
    expect(await rig.status()).toBe(`state: idle · model: ${A}`);
    await session.prompt();
    await session.prompt();
    expect(rig.record()).toMatchObject({ model: "a/internal-8", drift: "other" });
  });

  test("a side request after a failure leaves the error standing", async () => {
    const rig = await setUp({ policy: { classes: { strong: [A] } } });
    const source = {
      omp: 'api.pi.AgentRegistry.global().list()[0].session.runEphemeralTurn({ promptText: "recap" })',
      pi: "ctx.modelRegistry.streamSimple(ctx.model, { messages: [] }, sent).result()",
    };
    const side = `export default (api) => { let sent;
      api.on("session_start", (_, { modelRegistry: { runtime } }) => {
        const send = runtime?.streamSimple.bind(runtime);
        if (send) runtime.streamSimple = (...request) => { sent = { onPayload: request[2].onPayload }; return send(...request); };
      });
      api.registerCommand("side", { handler: async (_, ctx) => { await ${source[host]}; } }); }`;
    rig.script(A, [BAD_KEY, { text: "a recap" }]);
    const session = await rig.rpc(host, { load, args: ["-e", rig.write("side.mjs", side)] });
    await session.prompt();
    await session.send("prompt", { message: "/side" });
    await until(() => rig.requests.length === 2);
    await session.close();
    expect(await rig.status()).toMatch(/^state: failed .* run-error: 401/);
  });

  test("a host that the agent starts leaves the owner's record alone", async () => {
    const rig = await setUp();
    rig.script(A, [bash(`${join([...rig.command("pi", { model: C }), "-p", "hi"])} </dev/null`), { text: "done" }]);
    let during = {};
    rig.script(C, () => {
      during = rig.record();
      return { text: "child" };
    });
    await rig.print(host);
    expect(during).toMatchObject({ model: A, host });
    expect(rig.record()).toMatchObject({ model: A, host, state: "ended" });
    expect(readdirSync(rig.state("tasks"))).toEqual(["t"]);
  });

  test("with no task, a session is listed under its id and leaves nothing behind", async () => {
    const rig = await setUp();
    const session = await rig.rpc(host, { env: { EVENKEEL_TASK: undefined } });
    await session.prompt();
    expect(readdirSync(rig.state("tasks"))).toEqual([(await session.send("get_state")).data.sessionId]);
    await session.close();
    expect(readdirSync(rig.state("tasks"))).toEqual([]);
  });

  test("EVENKEEL_LIVE_MODEL_FILE puts the record elsewhere, with a problem in the policy", async () => {
    const rig = await setUp({ policy: { fallback: { cooldown: 5 } } });
    const { stderr } = await rig.print(host, { load, env: { EVENKEEL_LIVE_MODEL_FILE: rig.path("else/where") } });
    expect(rig.read("else/where")).toMatch(/^model=a\/strong$[\s\S]*^problem=.*fallback\.cooldown: unknown key/m);
    expect(stderr.match(/unknown key/g)).toHaveLength(1);
    expect(existsSync(rig.path(RECORD))).toBe(false);
  });

  test("the TUI's footer shows drift, and /evenkeel explains it", async () => {
    const rig = await setUp();
    rig.script(A, BAD_KEY);
    const tui = await openTui(rig, host);
    await tui.type("hello");
    await tui.shows(`model-drift: ${B} live (recorded ${A})`);
    await tui.shows(`answer from ${B}`);
    await tui.type("/evenkeel");
    await tui.shows(`${B}, standing in for ${A} (auth)`);
    expect(await tui.screen()).toContain("reason: auth: 401");
  });
});

test("on omp, a run that ends in a threshold compaction becomes idle", async () => {
  const rig = await setUp();
  rig.configure("omp", { compaction: { thresholdTokens: 50_000, keepRecentTokens: 10 } });
  rig.script(A, [{ text: "one" }, { text: "two", inputTokens: 70_000 }, { text: "summary" }]);
  const session = await rig.rpc("omp", { load });
  await session.prompt("first ".repeat(200));
  await session.send("prompt", { message: "second ".repeat(200) });
  await until(() => session.events.some(({ type }) => type === "auto_compaction_end"));
  await until(() => rig.record().state === "idle");
  expect(await rig.status()).toBe(`state: idle · model: ${A}`);
});
