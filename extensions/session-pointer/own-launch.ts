// The launch of a host that no launcher of ours started, as far as it can be seen from inside.

import { type Argument, OWN_OPTIONS, SESSION_FLAGS, splitArguments } from "../../shared/hosts/arguments.ts";
import { hostVariables, isStdinPiped, storableArguments } from "../../shared/hosts/storable.ts";
import type { Context, Profile } from "../../shared/hosts/types.ts";
import type { Setup } from "../../shared/session/extension.ts";
import type { Entry } from "../../shared/state/entries.ts";
import { ownNamespaces } from "../../shared/state/namespaces.ts";
import { claimAssignment, LAUNCH_FLAG } from "../../shared/task/assignment.ts";
import type { Launch } from "../../shared/task/launch.ts";
import { isHeadless } from "../../shared/task/mode.ts";

/** Without those that choose the session, and those that `evenkeel resume --print` put first. */
function ownArguments(profile: Profile): Argument[] {
  const launchFlagAt = process.argv.indexOf(`--${LAUNCH_FLAG}`);
  const all = splitArguments(process.argv.slice(launchFlagAt < 0 ? 2 : launchFlagAt + 2), OWN_OPTIONS, profile);
  return all.filter((one) => !("flag" in one && [...SESSION_FLAGS, ...profile.startOnlyFlags].includes(one.flag)));
}

export function ownLaunch({ host: { profile }, policy }: Setup, ctx: Context): Launch {
  const cwd = ctx.sessionManager.getCwd();
  const entries = ctx.sessionManager.getEntries() as Entry[];
  return {
    version: 1,
    host: profile.name,
    cwd,
    ...storableArguments(ownArguments(profile), cwd),
    // The host has read it already, and shows it to no extension.
    stdin: isHeadless(ctx) && isStdinPiped() ? "lost" : "none",
    earlierPrompts: entries.filter(({ message }) => message?.role === "user").length,
    sessionId: ctx.sessionManager.getSessionId(),
    env: hostVariables(profile),
    policy: policy.current().file,
    recordFile: claimAssignment().recordFile,
    namespaces: ownNamespaces(),
  };
}

/** For a host that has opened a task's session: its own options and prompts join those of the task's launch. */
export function joinedLaunch(earlier: Launch, { host: { profile } }: Setup, ctx: Context): Launch {
  const stored = splitArguments(earlier.args, OWN_OPTIONS, profile);
  const isStored = (one: Argument): boolean => stored.some((other) => JSON.stringify(other) === JSON.stringify(one));
  // The prompts of a session that a person is at are theirs to repeat.
  const added = ownArguments(profile).filter((one) => ("flag" in one ? !isStored(one) : isHeadless(ctx)));
  const { args, dropped, files } = storableArguments([...stored, ...added], earlier.cwd);
  const newFiles = files.filter(({ path }) => !earlier.files.some((file) => file.path === path));
  return {
    ...earlier,
    args,
    dropped: [...new Set([...earlier.dropped, ...dropped])],
    files: [...earlier.files, ...newFiles],
  };
}
