// Which models may answer for a session.
import { sameName } from "../models.ts";
import type { Policy } from "./load.ts";

export function classOf(policy: Policy, model: string): { name: string; members: string[] } | undefined {
  const found = Object.entries(policy.classes).find(([, members]) => members.some((member) => sameName(member, model)));
  return found && { name: found[0], members: found[1] };
}

/** The models that may stand in for `primary`, best first. A classed model never uses `fallback_models`. */
export function standInsFor(policy: Policy, primary: string): string[] {
  if (!policy.fallback.enabled) return [];
  const models = classOf(policy, primary)?.members ?? policy.fallback.fallback_models;
  return models.filter((model) => !sameName(model, primary));
}

/** Whether a session that the user put on `primary` may be moved to `model` without being asked. */
export function mayAnswer(policy: Policy, primary: string, model: string): boolean {
  if (sameName(primary, model)) return true;
  if (policy.fallback.enabled && !classOf(policy, primary)) return true;
  return standInsFor(policy, primary).some((standIn) => sameName(standIn, model));
}
