// Every extension in one bundle.
import type { Api } from "../shared/hosts/types.ts";
import { defineExtension } from "../shared/session/extension.ts";
import { HOME_FLAG, LAUNCH_FLAG, LAUNCHER_FLAG } from "../shared/task/assignment.ts";
import compaction from "./compaction/index.ts";
import fallback from "./fallback/index.ts";
import liveModel from "./live-model/index.ts";
import panel from "./panel/index.ts";
import sessionPointer from "./session-pointer/index.ts";

/** omp only warns of an extension that fails to load, but both hosts exit on a flag that nothing has registered. */
const launchFlags = defineExtension("launch-flags", ({ host }) => {
  for (const flag of [HOME_FLAG, LAUNCHER_FLAG, LAUNCH_FLAG])
    host.api.registerFlag(flag, { type: "string", description: "Set by `evenkeel run`" });
});

export default async function suite(api: Api): Promise<void> {
  for (const extension of [sessionPointer, liveModel, fallback, compaction, panel]) await extension(api);
  await launchFlags(api);
}
