import { describe, expect, test } from "vitest";
import { parse } from "yaml";
import { A, B, bash, HOSTS, openTui, refusal, until } from "../../support/index.ts";
import { filler, JEV, LARGE, NO, SMALL, setUpJudged, turnCount, YES } from "../../support/jev.ts";

describe.each(HOSTS)("on %s", (host) => {
  test("a good checkpoint after a long tool output is compacted natively, starts no turn, and then rests", async () => {
    const rig = await setUpJudged(host);
    rig.turns([SMALL, bash("seq 1 3000"), LARGE]);
    const session = await rig.begin();
    await session.prompt(filler("second"));
    await rig.recorded("checkpoint-complete");
    await rig.recorded("native-persisted");
    expect(rig.metrics("native-persisted")).toMatchObject([{ fromExtension: false }]);
    expect(rig.metrics("judgment")).toMatchObject([{ finished: true, score: 0.98 }]);
    expect([rig.judged().length, turnCount(rig)]).toEqual([1, 3]);
    expect(rig.judged()[0].raw).toMatch(/second7919.*\[…\]/);
    expect(rig.judged()[0].raw).not.toMatch(/seq 1|You are/);

    await session.prompt("third");
    expect(rig.requests.at(-1).raw).toContain("a summary");
    expect(await rig.recorded("checkpoint-ineligible", 2)).toMatchObject({ reason: "after-compaction" });
    expect(rig.read("home/metrics.jsonl")).not.toMatch(/7919|a summary/);
  });

  test("a prompt that arrives during the compaction is answered after it", async () => {
    const rig = await setUpJudged(host);
    rig.turns([SMALL, LARGE, SMALL], { text: "a summary", delayMs: 700 });
    const session = await rig.begin();
    await session.prompt(filler("second"));
    await rig.recorded("checkpoint-compact");
    expect((await session.send("get_state")).data.isCompacting).toBe(true);
    await session.prompt("the next prompt");
    expect(rig.requests.at(-1).raw).toMatch(/a summary.*the next prompt/);
    expect(rig.record().state).not.toBe("failed");
  });

  test.each([
    ["no opt-in", { mode: "off" }, {}, "mode: hint"],
    ["no consent", { share_context: false }, {}, "share_context: true"],
    ["no key", {}, { TYPESAFE_API_KEY: undefined }, "TYPESAFE_API_KEY"],
  ])("with %s there is no traffic, and it says so once", async (_, compaction, env, missing) => {
    const rig = await setUpJudged(host, compaction);
    rig.turns([LARGE]);
    const session = await rig.begin({ env });
    await session.prompt();
    // The judge would have been asked before this next turn could end.
    await session.prompt();
    expect(rig.asked()).toEqual([A, A, A]);
    expect(session.notices().split(missing)).toHaveLength(2);
    expect(await session.slash("/evenkeel")).toContain(missing);
  });

  test("under -p nothing is sent", async () => {
    const rig = await setUpJudged(host);
    rig.turns([LARGE]);
    await rig.print(host, { env: rig.jevEnv });
    expect(rig.metrics("checkpoint-ineligible")).toMatchObject([{ reason: "print-mode" }]);
    expect(rig.asked()).toEqual([A]);
  });

  test("a hint is shown and never enters the context; /evenkeel shows the score and exactly what was sent", async () => {
    const rig = await setUpJudged(host, { mode: "hint" });
    rig.turns([LARGE]);
    const session = await rig.begin();
    await until(() => session.notices().includes("good moment to /compact"));
    const shown = await session.slash("/evenkeel excerpt");
    expect(shown).toMatch(/last score 0.98, floor 0.7\d/);
    expect(JSON.parse(shown.slice(shown.indexOf("{"), shown.lastIndexOf("}") + 1))).toEqual(rig.judged()[0].body);
    await session.prompt();
    expect(rig.asked()).toEqual([A, JEV, A]);
    expect(rig.requests[2].raw).not.toContain("good moment");
  });

  test.each([
    ["timeout", { ...YES, delayMs: 2500 }],
    ["http-500", refusal(500, "Oops")],
    ["invalid-answer", { json: { answers: { done: YES.json.answers.done } } }],
    ["connection", { status: 307, headers: { location: "/elsewhere/v1/systemone" } }],
    ["connection", { json: { ...YES.json, padding: "x".repeat(40_000) } }],
  ])("%s is never a yes, is not retried, and does not hold the host's compaction back", async (kind, reply) => {
    const rig = await setUpJudged(host, { defer: true });
    rig.script(JEV, reply);
    rig.turns([LARGE, { ...LARGE, inputTokens: 120_000 }]);
    const session = await rig.begin();
    expect(await rig.recorded("judge-unavailable")).toMatchObject({ kind });
    await session.prompt(filler("second"));
    await rig.recorded("native-persisted");
    expect([rig.asked().filter((model) => model !== A), rig.metrics("checkpoint-compact")]).toEqual([[JEV], []]);
  });

  test.each([
    ["input", (session) => session.prompt("more")],
    ["model", (session) => session.choose(B)],
    ["session", (session) => session.send("new_session")],
  ])("new %s cancels a judgment without waiting for it, and the late yes does nothing", async (reason, act) => {
    const rig = await setUpJudged(host);
    let acted = false;
    rig.script(JEV, () => until(() => acted && YES));
    rig.turns([SMALL, LARGE, SMALL]);
    const session = await rig.begin();
    await session.prompt(filler("second"));
    await until(() => rig.judged().length);
    await act(session);
    acted = true;
    expect(await rig.recorded("pending-invalidated")).toMatchObject({ reason });
    await session.slash("/evenkeel");
    await session.close();
    expect(rig.metrics("checkpoint-compact")).toEqual([]);
  });

  test("a failed turn cannot borrow an older answer", async () => {
    const rig = await setUpJudged(host);
    rig.script(JEV, NO);
    rig.turns([LARGE, refusal(400, "Output blocked by content filtering policy")]);
    const session = await rig.begin();
    await rig.recorded("judgment");
    await session.prompt();
    expect(await rig.recorded("checkpoint-ineligible")).toMatchObject({ reason: "unfinished-reply" });
    expect(rig.judged()).toHaveLength(1);
  });

  test("no tool output reaches the judge, however it writes a password", async () => {
    const rig = await setUpJudged(host);
    rig.write("work/app.conf", 'open-sesame\npassword   = "open-sesame"\nfetch(url, { credentials: "include" })');
    rig.turns([bash("cat app.conf"), bash("false"), LARGE]);
    await rig.begin();
    await rig.recorded("judgment");
    expect(rig.requests.findLast(({ body }) => body.tools).raw).toContain("open-sesame");
    const [{ raw, body }] = rig.judged();
    expect(raw).not.toContain("open-sesame");
    expect(body.state.recentOldestFirst.slice(0, 2)).toEqual([
      { tool: "bash", failed: false },
      { tool: "bash", failed: true },
    ]);
  });

  test.each([
    ["that the agent repeats", [{ ...LARGE, text: 'It says apiKey := "open-sesame"' }]],
    ["that only secretlint knows", [{ ...LARGE, text: `It is lin_api_${"a1B2".repeat(10)}` }]],
    ["that the agent may have read", [bash("cat .env*"), LARGE]],
  ])("a secret %s sends nothing", async (_, turns) => {
    const rig = await setUpJudged(host);
    rig.write("work/.env", "COLOUR blue");
    rig.turns(turns);
    await rig.begin();
    await rig.recorded("coverage-ineligible");
    expect(rig.judged()).toEqual([]);
  });

  test("a credential file that the user showed the agent sends nothing", async () => {
    const rig = await setUpJudged(host);
    rig.write("work/.env", "COLOUR blue");
    rig.turns([SMALL, LARGE]);
    const session = await rig.begin();
    if (host === "pi") await session.send("bash", { command: "cat .env" });
    await session.prompt("What is in @.env here?");
    await rig.recorded("coverage-ineligible");
    expect([rig.judged(), rig.requests.at(-1).raw.includes("COLOUR")]).toEqual([[], true]);
  });

  test("a slow local judge is asked at the host's own address for TypeSafe, by the policy's name", async () => {
    const rig = await setUpJudged(host, { mode: "hint", judge_model: "local", judge_seconds: 20 });
    const file = host === "pi" ? "home/.pi/agent/models.json" : "home/.omp/agent/models.yml";
    const { providers } = parse(rig.read(file));
    const typesafe = { baseUrl: `${rig.jevEnv.TYPESAFE_BASE_URL}/v1`, apiKey: "local-judge-key" };
    rig.write(file, { providers: { ...providers, typesafe } });
    rig.script("jev/local", { ...YES, delayMs: 2500 });
    rig.turns([LARGE]);
    await rig.begin({ env: { TYPESAFE_API_KEY: undefined, TYPESAFE_BASE_URL: undefined } });
    await rig.recorded("judgment");
    expect(rig.asked().filter((model) => model !== A)).toEqual(["jev/local"]);
  });

  test("in the TUI, typed text holds it back, and a quiet checkpoint is compacted", async () => {
    const rig = await setUpJudged(host);
    rig.turns([{ ...LARGE, delayMs: 1000 }, LARGE]);
    const tui = await openTui(rig, host, { env: rig.jevEnv, args: host === "omp" ? ["--no-title"] : [] });
    await tui.type("first");
    await until(() => turnCount(rig));
    await tui.write("half a thought");
    expect(await rig.recorded("checkpoint-ineligible")).toMatchObject({ reason: "busy" });
    await tui.key("Enter");
    await rig.recorded("checkpoint-complete");
    expect(turnCount(rig)).toBe(2);
  });
});

test("Pi's own TypeSafe login serves as the key", async () => {
  const rig = await setUpJudged("pi", { mode: "hint" });
  rig.write("home/.pi/agent/auth.json", { typesafe: { type: "api_key", key: "from-the-login" } });
  rig.turns([LARGE]);
  await rig.begin({ env: { TYPESAFE_API_KEY: undefined } });
  await rig.recorded("judgment");
  expect(rig.judged()).toHaveLength(1);
});
