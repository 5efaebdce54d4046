import { expect, test } from "vitest";
import { openTui } from "../support/index.ts";
import { JEV, LARGE, NO, SMALL, setUpJudged } from "../support/jev.ts";

test("omp's real idle timer is put off while the work is unfinished, and /compact still works", async () => {
  const rig = await setUpJudged(
    "omp",
    { defer: true },
    { idleEnabled: true, idleThresholdTokens: 50_000, idleTimeoutSeconds: 60, idleMethodOrder: ["soft"] },
  );
  rig.script(JEV, NO);
  rig.turns([SMALL, LARGE]);
  const tui = await openTui(rig, "omp", { env: rig.jevEnv });
  await tui.type("first");
  await rig.recorded("settled-idle");
  await tui.type("second");
  expect(await rig.recorded("native-deferred", 1, 80_000)).toMatchObject({ reason: "idle" });
  expect(rig.metrics("native-persisted")).toEqual([]);
  await tui.type("/compact");
  await tui.key("Enter"); // The first only accepts the completion.
  await rig.recorded("native-persisted");
});
