// The entry in a Pi session that remembers the primary while an equal stands in.
import { type Static, Type } from "sinclair-typebox";
import type { Api, Context } from "../hosts/types.ts";
import { liveModel, newest } from "../session/branch.ts";
import { compile, Version } from "./schema.ts";

const ENTRY = "evenkeel-stand-in";

const StandIn = Type.Object({
  version: Version,
  primary: Type.String(),
  standIn: Type.String(),
  thinking: Type.String(),
});
export type StandIn = Omit<Static<typeof StandIn>, "version">;
export const isStandIn = compile(StandIn);

/** A resumed session starts on whichever model it last used. Says so if that one was only standing in. */
export function readStandIn(ctx: Context): StandIn | undefined {
  const saved = newest(ctx.sessionManager, ({ customType }) => customType === ENTRY)?.data;
  return isStandIn(saved) && saved.standIn === liveModel(ctx) ? saved : undefined;
}

/** With no stand-in, it says that there is nothing to go back to. */
export function writeStandIn(api: Api, standIn?: StandIn): void {
  api.appendEntry(ENTRY, { version: 1, ...standIn });
}
