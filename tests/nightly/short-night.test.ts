// The night that `npm start` plays, judged from the work.
import { expect, test } from "vitest";
import { judge } from "../bench/night/judge.ts";
import { planNight, SHORT } from "../bench/night/plan.ts";
import { NIGHT_RIG, playNight } from "../bench/night/play.ts";
import { setUp } from "../support/index.ts";

test("every task that can be done is, and each of the others is told of", { timeout: 400_000 }, async () => {
  // A busy machine gets a longer night.
  const night = { ...(await planNight(SHORT, 2)), dawn: 300 };
  const morning = await playNight(await setUp(NIGHT_RIG), night, "evenkeel");
  expect(judge(night, morning)).toMatchObject({ done: 4, untold: 0, falseAlerts: 0, repeated: 0, outsideClass: 0 });
});
