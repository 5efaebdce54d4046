// Choosing by live quota, and spending within bounds.

import { readdirSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { noteAlerts } from "../support/alerts.ts";
import { A, B, bash, C, HOSTS, IS_OMP_18, retryAfter, setUp, until } from "../support/index.ts";
import { filler } from "../support/jev.ts";
import { HOUR_MS, planHeaders } from "../support/plans.ts";
import { openRpc } from "../support/rpc.ts";
import { inTurn, killsHost, launchArgs, reportOf, runTask, runTimer, statusOf } from "../support/sessions.ts";
import { BUILT_IN } from "../support/wires/index.ts";
import { serveWebSockets } from "../support/wires/responses.ts";

const OK = { text: "ok" };
const DIME = { inputTokens: 100_000 };
const ALL = { strong: [A, B, C] };
const READINGS = "home/.local/state/evenkeel/quota/readings";

const withPlan = (reply: object, plan: object) => ({ ...reply, headers: planHeaders(plan) });
const quotaOf = async (rig) => JSON.parse((await rig.cli(["quota", "--json"])).stdout);
const onClass = (host: string, task = "t", ...own: string[]) => ["run", task, "--class", "strong", ...own, "--", host];

/** A reading for each model, from one session of the owner's. */
async function readPlans(rig, plans: Record<string, object>) {
  const session = await rig.rpc("pi", { env: { EVENKEEL_TASK: undefined } });
  for (const [model, plan] of Object.entries(plans)) {
    rig.script(model, withPlan(OK, plan));
    await session.choose(model);
    await session.prompt();
  }
  await session.close();
  rig.requests.length = 0;
}

describe.each(HOSTS)("on %s", (host) => {
  test("a reading comes with a reply, costs no request, and ranks the stand-ins, `pick` and a panel's seats", async () => {
    const rig = await setUp({ policy: { classes: ALL } });
    await readPlans(rig, { [B]: { week: 0.9 }, [C]: { week: 0.2 } });
    rig.script(A, [withPlan(bash("true"), { week: 1, hours: 0.42 }), retryAfter(3600)]);
    await runTask(rig, host);
    // A reading that says "spent" moves nothing: it may be of one account in a pool.
    expect(rig.asked()).toEqual([A, A, C]);
    expect((await rig.cli(["quota"])).stdout).toMatch(/^a +0 +5h +42% +in 4h +\d+s ago\n +7d +100% +in 3d/m);
    expect((await rig.cli(["status", "--format", "prometheus"])).stdout).toMatch(
      /used_ratio.provider="a".*"5h".* 0.42/,
    );
    expect(JSON.parse((await rig.cli(["pick", "strong", "--json"])).stdout)).toMatchObject({
      model: C,
      why: expect.stringContaining("80% of 7d left"),
    });
    expect((await rig.cli(["panel", "start", "--dry-run", "Why?"])).stdout).toMatch(/c\/peer.*b\/equal/s);
  });

  test.skipIf(IS_OMP_18).each([true, false])("Codex's windows are read (WebSocket: %s)", async (isWebSocket) => {
    const { name } = BUILT_IN.codex;
    const rig = await setUp({ models: [BUILT_IN.codex] });
    const reset = Math.round((Date.now() + HOUR_MS) / 1000);
    const rate_limits = { primary: { used_percent: 48.5, window_minutes: 10_080, reset_at: reset }, secondary: null };
    const headers = {
      "x-codex-primary-used-percent": "48.5",
      "x-codex-primary-window-minutes": "10080",
      "x-codex-primary-reset-at": `${reset}`,
    };
    serveWebSockets(rig.provider, isWebSocket, { type: "codex.rate_limits", rate_limits });
    rig.script(name, { ...OK, headers });
    await rig.print(host, { model: name });
    expect([rig.requests.map((request) => request.headers.upgrade), (await quotaOf(rig)).accounts]).toMatchObject([
      [isWebSocket ? "websocket" : undefined],
      [{ provider: "openai-codex", windows: [{ name: "7d", used: 0.485 }] }],
    ]);
  });

  test("a task on a class starts on the best, stays while it is warm, is no stand-in after a hop, and chooses again at a restart", async () => {
    // The host does not know the first, so it must not be launched on it.
    const rig = await setUp({ policy: { classes: { strong: ["only/elsewhere", A, B, C] } } });
    await readPlans(rig, { [A]: { week: 0.9 }, [B]: { week: 0.1 }, [C]: { week: 0.5 } });
    rig.script(B, [withPlan(bash("true"), { week: 0.95 }), retryAfter(1)]);
    let during: object | undefined;
    const dies = () => {
      during = rig.record();
      return killsHost(rig);
    };
    rig.script(C, inTurn(withPlan(bash("sleep 1.5"), { week: 0.99 }), dies));
    await rig.cli([...onClass(host), "-p", "go"]);
    await runTimer(rig);
    expect(rig.asked()).toEqual([B, B, C, C, A]);
    expect([during.model, during.drift, rig.record().state]).toEqual([C, undefined, "ended"]);
  });

  test("a task on a class chooses again after a compaction", async () => {
    const rig = await setUp();
    rig.configure(host, { compaction: { keepRecentTokens: 10, methodOrder: ["soft"] } });
    rig.script(A, withPlan({ text: filler("reply") }, { week: 0.9 }));
    const session = await openRpc(host, rig.start(rig.cliCommand([...onClass(host), "--mode", "rpc"])));
    for (const prompt of ["first", "second"]) await session.prompt(filler(prompt));
    await session.send("compact");
    expect(new Set(rig.asked())).toEqual(new Set([A]));
    await session.prompt();
    expect(rig.asked().at(-1)).toBe(B);
  });

  test.each([
    ["a paid one, though it comes earlier", { classes: { strong: [A, C, B] }, spending: { paid: ["C"] } }],
    ["a later one", { classes: ALL }],
  ])("a task leaves %s as soon as an equal is back", async (_, policy) => {
    const rig = await setUp({ policy });
    rig.script(A, retryAfter(7200));
    rig.script(B, [retryAfter(2), OK]);
    rig.script(C, { ...bash("sleep 2.1"), ...DIME });
    await runTask(rig, host);
    expect(rig.asked()).toEqual([A, B, C, B]);
    expect((await reportOf(rig)).totals).toMatchObject({
      cost: expect.closeTo(0.1, 2),
      paid: expect.closeTo(policy.spending ? 0.1 : 0, 2),
    });
  });

  test.each([
    ["a headless task leaves", "t", [A, B]],
    ["the owner's own session stays on", undefined, [A, A]],
  ])("%s a plan that bills for overage, and one that is at its reserve", async (_, task, asked) => {
    for (const plan of [{ hours: 1, isOverage: true }, { week: 0.85 }]) {
      const rig = await setUp({ policy: { spending: { reserve: { A: 40 } } } });
      rig.script(A, [withPlan({ ...bash("true"), ...DIME }, plan), OK]);
      await rig.print(host, { env: { EVENKEEL_TASK: task } });
      expect([rig.asked(), (await quotaOf(rig)).paid.usd]).toEqual([
        asked,
        expect.closeTo(task && plan.isOverage ? 0.1 : 0, 2),
      ]);
    }
  });

  test("at a reserve a task waits and does not pay, and goes on when the reserve is lowered", async () => {
    const policy = (percent: number) => ({ spending: { paid: ["b"], reserve: { a: percent } } });
    const rig = await setUp({ policy: policy(40) });
    rig.script(A, [withPlan(bash("true"), { week: 0.85 }), OK]);
    const run = runTask(rig, host);
    await until(() => rig.record().state === "waiting", undefined, 60_000);
    expect([await statusOf(rig), rig.asked()]).toMatchObject([{ kind: "reserve", attention: false }, [A]]);
    rig.policy(policy(10));
    expect([(await run).code, rig.asked()]).toEqual([0, [A, A]]);
  });

  test("the day's cap holds across a kill and `retire`, tasks then wait for an unpaid equal, and a person is told once", async () => {
    const rig = await setUp();
    const alerts = noteAlerts(rig);
    rig.policy({ alerts: { command: alerts.alertCommand }, spending: { paid: [B], max_usd_per_day: 0.25 } });
    const step = (n: number) => ({ ...bash(`echo ${n}`), ...DIME });
    rig.script(A, retryAfter(86_400));
    rig.script(
      B,
      inTurn(step(0), step(1), () => killsHost(rig), step(2)),
    );
    await rig.cli(["resume", "--all"]);
    await runTask(rig, host);
    await rig.cli(["retire", "t", "--force", "--purge"]);
    for (const task of ["u", "v"]) {
      await rig.cli(launchArgs(host, ["--detach"], [], task));
      await until(() => rig.record(task).state === "waiting", undefined, 60_000);
    }
    expect([rig.asked().filter((model) => model === B).length, await alerts.told()]).toEqual([4, ["spending"]]);
    rig.script(A, OK);
    await rig.cli(["cooldowns", "--clear"]);
    await until(() => ["u", "v"].every((task) => rig.record(task).state === "ended"));
  });

  test("a summary that a paid equal writes is paid for", async () => {
    const rig = await setUp({ policy: { spending: { paid: [B] } } });
    rig.configure(host, { compaction: { keepRecentTokens: 10, methodOrder: ["soft"] } });
    rig.script(A, { text: filler("reply") });
    const session = await rig.rpc(host);
    for (const prompt of ["first", "second"]) await session.prompt(filler(prompt));
    rig.script(A, retryAfter(3600));
    rig.script(B, { text: "a summary", ...DIME });
    await session.send("compact");
    await until(async () => (await quotaOf(rig)).paid.usd > 0.1);
    expect((await quotaOf(rig)).paid.usd).toBeCloseTo(0.1 * rig.asked().filter((model) => model === B).length, 2);
  });

  test("under a cap, a paid model with no price is found by `check`, and no task fails over to it", async () => {
    const rig = await setUp({
      models: [{ name: B, cost: { input: 0, output: 0, cacheRead: 0, cacheWrite: 0 } }],
      policy: { classes: ALL, spending: { paid: ["b", "c", "openruter"], max_usd_per_day: 5 } },
    });
    rig.script(A, retryAfter(7200));
    await runTask(rig, host);
    expect(rig.asked()).toEqual([A, C]);
    const { findings } = JSON.parse((await rig.cli(["check", "--host", host, "--json"])).stdout);
    expect(findings.filter((finding) => finding.includes("spending."))).toEqual([
      expect.stringContaining("names openruter"),
      expect.stringContaining(`${host} has no price for ${B}`),
    ]);
  });
});

test("a fleet that is launched together on a class spreads out", async () => {
  const rig = await setUp();
  await readPlans(rig, { [A]: { week: 0.3 }, [B]: { week: 0.4 } });
  for (const model of [A, B]) rig.script(model, { end: "stall" });
  await Promise.all(["t", "u", "v", "w"].map((task) => rig.cli([...onClass("pi", task, "--detach"), "-p", "go"])));
  await until(() => rig.requests.length === 4, undefined, 60_000);
  expect([rig.asked().sort(), (await quotaOf(rig)).accounts.map(({ sessions }) => sessions)]).toEqual([
    [A, A, B, B],
    [2, 2],
  ]);
});

test("a launch that names a paid model stays on it, up to the cap, in no class too", async () => {
  for (const classes of [ALL, {}]) {
    const spending = { paid: ["a"], max_usd_per_day: 0.15 };
    const rig = await setUp({ policy: { classes, spending, fallback: { max_wait_seconds: 0 } } });
    rig.script(A, { ...bash("true"), ...DIME });
    await runTask(rig, "pi");
    expect([rig.asked(), rig.record().state]).toEqual(classes === ALL ? [[A, A, B], "ended"] : [[A, A], "failed"]);
  }
});

describe("a reserve's reading that is an hour old", () => {
  async function setUpStale(policy: object) {
    const rig = await setUp({ policy });
    await readPlans(rig, { [A]: { week: 0.85 } });
    const file = `${READINGS}/${readdirSync(rig.path(READINGS))[0]}`;
    const reading = JSON.parse(rig.read(file));
    rig.write(file, { ...reading, windows: reading.windows.map((one) => ({ ...one, at: one.at - 1.1 * HOUR_MS })) });
    return rig;
  }

  test("lets one request through, which refreshes it", async () => {
    const rig = await setUpStale({ spending: { reserve: { a: 40 } } });
    for (const task of ["stale", "refreshed"]) await rig.cli(launchArgs("pi", [], [], task));
    expect(rig.asked()).toEqual([A, B]);
  });

  test("lets nothing be paid if that request fails", async () => {
    const rig = await setUpStale({ spending: { reserve: { a: 40 }, paid: ["b"] }, fallback: { max_wait_seconds: 0 } });
    rig.script(A, retryAfter(600));
    expect([(await runTask(rig, "pi")).code, rig.asked()]).toEqual([1, [A]]);
  });
});

test.skipIf(IS_OMP_18)("omp's own usage report is a reading too", async () => {
  const rig = await setUp();
  const limit = {
    id: "week",
    label: "Week",
    scope: { provider: "b" },
    window: { id: "7d", label: "Week", durationMs: 168 * HOUR_MS, resetsAt: Date.now() + HOUR_MS },
    amount: { usedFraction: 0.3, unit: "percent" },
  };
  const report = { provider: "b", fetchedAt: Date.now(), limits: [limit] };
  const reporter = `export default (api) => api.on("session_start", (_, { modelRegistry }) =>
    modelRegistry.authStorage.usage.setProvider("b", { id: "b", fetchUsage: async () => (${JSON.stringify(report)}) }));`;
  const session = await rig.rpc("omp", { args: ["-e", rig.write("reporter.mjs", reporter)] });
  await session.prompt();
  await until(async () => (await quotaOf(rig)).accounts.length, session.notices);
  expect((await quotaOf(rig)).accounts).toMatchObject([{ provider: "b", windows: [{ name: "7d", used: 0.3 }] }]);
});

test.each([
  [["--class", "strng", "--", "pi"], "did you mean strong"],
  [["--class", "strong", "--", "pi", "--model", A], "leave --model"],
])("run t %j is refused", async (args, hint) => {
  expect(await (await setUp()).cli(["run", "t", ...args, "-p", "go"])).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(hint),
  });
});
