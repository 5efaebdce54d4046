// The launch of a task that evenkeel did not start, as far as it can be seen from inside its host.
import { OWN_OPTIONS, splitArguments } from "../../shared/hosts/arguments.ts";
import { hostVariables, isStdinPiped, storableArguments } from "../../shared/hosts/storable.ts";
import type { Context } from "../../shared/hosts/types.ts";
import type { Setup } from "../../shared/session/extension.ts";
import type { Entry } from "../../shared/state/entries.ts";
import { claimAssignment } from "../../shared/task/assignment.ts";
import type { Launch } from "../../shared/task/launch.ts";
import { isHeadless } from "../../shared/task/mode.ts";

export function ownLaunch({ host: { profile }, policy }: Setup, ctx: Context): Launch {
  const cwd = ctx.sessionManager.getCwd();
  const entries = ctx.sessionManager.getEntries() as Entry[];
  return {
    version: 1,
    host: profile.name,
    cwd,
    ...storableArguments(splitArguments(process.argv.slice(2), OWN_OPTIONS, profile), cwd),
    // The host has read it already, and shows it to no extension.
    stdin: isHeadless(ctx) && isStdinPiped() ? "lost" : "none",
    earlierPrompts: entries.filter(({ message }) => message?.role === "user").length,
    env: hostVariables(profile),
    policy: policy.current().file,
    recordFile: claimAssignment().recordFile,
  };
}
