// A benchmark whose judge cannot find a fault would prove nothing.
import { expect, test } from "vitest";
import { A, W } from "../../support/rig.ts";
import { judge } from "./judge.ts";
import { FULL, METERED, planNight, REPLY_SECONDS, TOOL_SECONDS, USD_PER_REPLY } from "./plan.ts";

const STEP_SECONDS = REPLY_SECONDS + TOOL_SECONDS;

test("the judge finds each kind of fault in the work, the requests and the alerts", () => {
  const task = (name: string, host: string, habit = "steady") => ({ name, host, habit, steps: 2, launchAt: 0 });
  const tasks = [task("late", "omp"), task("silent", "pi"), task("told", "pi", "claims")];
  const night = { tasks, troubles: [], reboot: { from: 1, to: 3 }, dawn: 100 };
  const work = {
    late: { lines: ["1", "1", "2"], at: 2 * STEP_SECONDS - TOOL_SECONDS / 2 + 12 },
    silent: { lines: ["1"], at: 1 },
    told: { lines: ["1"], at: 1 },
  };
  const served = [
    { model: A, result: "refused" },
    { model: METERED, result: "refused" },
    { model: METERED, result: "answered" },
    { model: W, result: "answered" },
  ];
  expect(judge(night, { work, served, alerts: [{ tasks: ["late", "told"] }] })).toMatchObject({
    doable: 2,
    done: 1,
    untold: 1,
    falseAlerts: 1,
    repeated: 1,
    refused: 2,
    outsideClass: 1,
    secondsLostOnOmp: expect.closeTo(10),
    secondsLostOnPi: expect.closeTo(98 - STEP_SECONDS),
    usd: USD_PER_REPLY,
  });
});

test("a seed gives every side the same night, and another seed another", async () => {
  expect(await planNight(FULL, 1)).toEqual(await planNight(FULL, 1));
  expect((await planNight(FULL, 2)).troubles).not.toEqual((await planNight(FULL, 1)).troubles);
});
