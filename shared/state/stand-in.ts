// The entry in a Pi session that remembers the primary while an equal stands in.
import { type Static, Type } from "sinclair-typebox";
import { compile, Version } from "./schema.ts";

const StandIn = Type.Object({
  version: Version,
  primary: Type.String(),
  standIn: Type.String(),
  thinking: Type.String(),
});
export type StandIn = Omit<Static<typeof StandIn>, "version">;
export const isStandIn = compile(StandIn);
