// Which models may answer for a session.
import { isAmong, sameName } from "../models.ts";
import type { Policy } from "./load.ts";

export function classOf(policy: Policy, model: string): { name: string; members: string[] } | undefined {
  const found = Object.entries(policy.classes).find(([, members]) => isAmong(members, model));
  return found && { name: found[0], members: found[1] };
}

/** The models that may stand in for `primary`, best first. A classed model never uses `fallback_models`. */
export function standInsFor(policy: Policy, primary: string): string[] {
  if (!policy.fallback.enabled) return [];
  const models = classOf(policy, primary)?.members ?? policy.fallback.fallback_models;
  return models.filter((model) => !sameName(model, primary));
}

/** Every model that may answer a session, its primary first. Undefined if the policy leaves the session to its host. */
export function routeOf(policy: Policy, primary: string): string[] | undefined {
  const { enabled, fallback_models } = policy.fallback;
  const isProtected = !enabled || fallback_models.length > 0 || classOf(policy, primary);
  return isProtected ? [primary, ...standInsFor(policy, primary)] : undefined;
}
