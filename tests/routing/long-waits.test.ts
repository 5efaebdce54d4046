import { statSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { A, HOSTS, retryAfter, setUp, until } from "../support/index.ts";

const OK = { text: "ok" };
const alone = { policy: { classes: { strong: [A] } } };
const THREE_HOURS = retryAfter(10_800);
const CLOCK = `import { existsSync, readFileSync } from "node:fs"; const now = Date.now;
  export default () => { Date.now = () => now() + (existsSync("jump") ? Number(readFileSync("jump", "utf8")) : 0); };`;
/** Ten minutes pass between two looks at the cooldowns, and /heap tells what the host holds. */
const RACING = `const now = Date.now, began = now();
  export default (api) => {
    Date.now = () => began + (now() - began) * 3000;
    api.registerCommand("heap", { handler(_, ctx) {
      globalThis.Bun ? Bun.gc(true) : gc();
      ctx.ui.notify(String(process.memoryUsage().heapUsed));
    } });
  };`;

describe.each(HOSTS)("on %s", (host) => {
  test.each([
    ["the cooldown is cleared", (rig) => rig.cli(["cooldowns", "--clear"])],
    ["another worker is answered", (rig) => rig.print(host, { env: { EVENKEEL_TASK: "other" } })],
    ["the clock jumps past the reset", (rig) => rig.write("work/jump", "10900000")],
    ["a probe is due after ten minutes", (rig) => rig.write("work/jump", "601000")],
  ])("a task waits a limit of hours out, and goes on when %s", async (_, mend) => {
    const rig = await setUp(alone);
    rig.script(A, [THREE_HOURS, OK]);
    const run = rig.print(host, { args: ["-e", rig.write("clock.mjs", CLOCK)] });
    await until(() => rig.record().state === "waiting");
    expect([rig.record().kind, (await rig.cli(["status", "--check"])).code]).toEqual(["rate_limit", 0]);
    await mend(rig);
    expect(await run).toMatchObject({ code: 0, stdout: "ok\n" });
  });

  test("an empty reply after a wait still gets its retry", async () => {
    const rig = await setUp(alone);
    rig.script(A, [retryAfter(1), { text: "" }, OK]);
    expect(await rig.print(host)).toMatchObject({ code: 0, stdout: "ok\n" });
  });

  test("a session with no task does not wait for hours", async () => {
    const rig = await setUp(alone);
    rig.script(A, THREE_HOURS);
    expect((await rig.print(host, { env: { EVENKEEL_TASK: undefined } })).code).toBe(1);
  });

  test("a long wait does not grow the session", async () => {
    const rig = await setUp(alone);
    const sizes = [];
    const session = await rig.rpc(host);
    const { sessionFile } = (await session.send("get_state")).data;
    rig.script(A, (_, count) => {
      if (count > 4 && count < 8) sizes.push(statSync(sessionFile).size);
      return count < 7 ? retryAfter(1) : OK;
    });
    await session.prompt("the marker");
    expect([sizes.length, new Set(sizes).size, rig.record().state]).toEqual([3, 1, "idle"]);
    expect(rig.requests.at(-1).raw).toContain("the marker");
  });

  test("seven hours of probes do not grow the memory", async () => {
    const rig = await setUp(alone);
    const launch = { args: ["-e", rig.write("heap.mjs", RACING)], env: { NODE_OPTIONS: "--expose-gc" } };
    const session = await rig.rpc(host, launch);
    rig.script(A, THREE_HOURS);
    await session.send("prompt", { message: "word ".repeat(40_000) });
    const heapAfter = async (probes: number) => {
      await until(() => rig.requests.length >= probes, undefined, 60_000);
      return Number(await session.slash("/heap"));
    };
    const early = await heapAfter(10);
    // One copy of the prompt for each probe would be 8 MB.
    expect((await heapAfter(52)) - early).toBeLessThan(3e6);
  });
});

test("of a fleet that waits, one probes at the reset, and the others come back in turn", async () => {
  const rig = await setUp(alone);
  const workers = await Promise.all(
    [0, 1, 2, 3].map((n) => rig.rpc(HOSTS[n % 2], { env: { EVENKEEL_TASK: `w${n}` } })),
  );
  rig.script(A, retryAfter(4));
  const runs = workers.map((worker) => worker.prompt());
  await until(() => rig.requests.length === 4);
  let answeredAt = 0;
  rig.script(A, async (_, count) => {
    if (count === 0) await new Promise((done) => setTimeout(done, 1000));
    answeredAt ||= performance.now();
    return OK;
  });
  await Promise.all(runs);
  const returns = rig.requests.slice(5).map(({ at }) => at);
  expect(returns.map((at) => at > answeredAt)).toEqual([true, true, true]);
  expect(returns[2] - returns[0]).toBeGreaterThan(300);
});
