// Which model a session belongs on and which it is on, as a pure function of what has happened.
import type { Mover } from "../hosts/types.ts";

export interface SessionModel {
  /** The primary at launch. */
  asked?: string;
  /** The model that the user last chose. */
  primary?: string;
  /** The model that the next request would go to. */
  live?: string;
  cause: Mover;
}

export type ModelChange = { live?: string; by: Mover } & ({ type: "opened"; primary?: string } | { type: "switched" });

export function afterChange(model: SessionModel, change: ModelChange): SessionModel {
  const { live, by } = change;
  const kept = change.type === "opened" ? change.primary : by === "user" ? live : model.primary;
  const primary = kept ?? live;
  return { asked: model.asked ?? primary, primary, live, cause: primary === live ? "user" : by };
}
