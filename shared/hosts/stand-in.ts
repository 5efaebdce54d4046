// Reads and writes the entry that remembers a session's primary while an equal stands in.
import { isStandIn, type StandIn } from "../state/stand-in.ts";
import { liveModel, newest } from "./branch.ts";
import type { Api, Context } from "./types.ts";

const ENTRY = "evenkeel-stand-in";

/** A resumed session starts on whichever model it last used. Says so if that one was only standing in. */
export function readStandIn(ctx: Context): StandIn | undefined {
  const saved = newest(ctx.sessionManager, ({ customType }) => customType === ENTRY)?.data;
  return isStandIn(saved) && saved.standIn === liveModel(ctx) ? saved : undefined;
}

/** With no stand-in, it says that there is nothing to go back to. */
export function writeStandIn(api: Api, standIn?: StandIn): void {
  api.appendEntry(ENTRY, { version: 1, ...standIn });
}
