import { describe, expect, test } from "vitest";
import { bash, HOSTS, type HostName, refusal } from "../../support/index.ts";
import { filler, JEV, LARGE, NO, SMALL, setUpJudged, turnCount } from "../../support/jev.ts";

const step = (n: number, inputTokens: number) => ({
  ...bash(`echo ${n} >> steps`),
  text: filler(`step${n}-`),
  inputTokens,
});

async function unfinished(host: HostName, turns: object[], defer = true) {
  const rig = await setUpJudged(host, { defer });
  rig.script(JEV, NO);
  rig.turns([SMALL, LARGE, ...turns]);
  const session = await rig.begin();
  await session.prompt(filler("second"));
  await rig.recorded("judgment");
  /** How many of the agent's turns came before the first summary request. */
  const turnsBeforeSummary = () =>
    rig.requests.filter(({ model }) => model !== JEV).findIndex(({ body }) => !body.tools);
  return { rig, session, turnsBeforeSummary };
}

describe.each(HOSTS)("on %s", (host) => {
  test.each([
    ["one check inside a tool loop is put off, and the next goes ahead", true, 4],
    ["control: without defer, the first goes ahead", false, 3],
  ])("%s", async (_, defer, turns) => {
    const { rig, session, turnsBeforeSummary } = await unfinished(
      host,
      [step(1, 110_000), step(2, 130_000), step(3, 30_000), SMALL],
      defer,
    );
    await session.prompt("go on");
    expect(turnsBeforeSummary()).toBe(turns);
    expect(rig.metrics("native-deferred")).toHaveLength(Number(defer));
    expect(rig.metrics("native-persisted")).toHaveLength(defer ? 1 : 2);
    expect(rig.read("work/steps")).toBe("1\n2\n3\n");
  });

  test("nothing is put off at 90% of the window", async () => {
    const { rig, session, turnsBeforeSummary } = await unfinished(host, [step(1, 181_000), SMALL]);
    await session.prompt("go on");
    expect(turnsBeforeSummary()).toBe(3);
    expect(rig.metrics("native-precedence")).toMatchObject([{ reason: "threshold", why: "near-window" }]);
  });

  test.each([
    ["an overflow", refusal(400, "This model's maximum context length is 200000 tokens.")],
    ["an incomplete turn", { text: filler("cut"), stopReason: "length", inputTokens: 150_000 }],
  ])("recovery from %s goes ahead", async (_, reply) => {
    const { rig, session } = await unfinished(host, [reply, SMALL]);
    await session.send("prompt", { message: "go on" });
    await rig.recorded("native-persisted");
    expect(rig.metrics("native-precedence")[0].reason).toMatch(/overflow|incomplete/);
    expect(rig.metrics("native-deferred")).toEqual([]);
  });

  test("a manual compaction goes ahead", async () => {
    const { rig, session } = await unfinished(host, []);
    expect((await session.send("compact")).success).toBe(true);
    expect(rig.metrics("native-precedence")).toMatchObject([{ reason: "manual" }]);
  });
});

test.each([false, true])("omp's background compaction is turned off only by defer (defer: %s)", async (defer) => {
  const rig = await setUpJudged("omp", { defer }, { asyncEnabled: true });
  rig.script(JEV, NO);
  rig.turns([SMALL, { ...LARGE, inputTokens: 97_000 }]);
  const session = await rig.begin();
  await session.prompt(filler("second"));
  // A summary in the background would have been asked for before this next turn could end.
  await session.prompt();
  await expect.poll(() => rig.requests.length - rig.judged().length > turnCount(rig), { timeout: 30_000 }).toBe(!defer);
});
