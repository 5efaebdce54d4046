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
  /** It was launched on a class, so wherever the router puts it is its primary. A choice by the user ends that. */
  followsClass?: boolean;
}

export type ModelChange = { live?: string; by: Mover } & (
  | { type: "opened"; primary?: string; followsClass?: boolean }
  | { type: "switched" }
);

export function afterChange(model: SessionModel, change: ModelChange): SessionModel {
  const { live, by } = change;
  const followsClass = change.type === "opened" ? change.followsClass : model.followsClass && by !== "user";
  if (followsClass && by === "router") return { asked: live, primary: live, live, cause: "user", followsClass };
  const kept = change.type === "opened" ? change.primary : by === "user" ? live : model.primary;
  const primary = kept ?? live;
  return { asked: model.asked ?? primary, primary, live, cause: primary === live ? "user" : by, followsClass };
}
