import { onTestFinished } from "vitest";
import { type Options, openRig } from "./rig.ts";

export * from "./rig.ts";
export * from "./tui.ts";
export * from "./until.ts";

/** A rig that closes with the test. */
export async function setUp(options?: Options) {
  const rig = await openRig(options);
  onTestFinished(() => rig.close());
  return rig;
}
