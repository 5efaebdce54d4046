// Which model a session belongs on as it opens. Both hosts put another in the place of one that they have lost.
import { liveModel, newestFirst, usableModel } from "../hosts/branch.ts";
import type { Context, Opening } from "../hosts/types.ts";
import { parseSelector, sameName, splitName } from "../models.ts";
import type { Policy } from "../policy/load.ts";
import type { Entry } from "../state/entries.ts";
import { isHeadless } from "../task/mode.ts";

function modelOf({ model, provider, modelId }: Entry): string {
  return model ? parseSelector(model).model : `${provider}/${modelId}`;
}

/** The model that the session was `saved` on before `since`, or else the `first` that it was given after. */
function modelsLogged(ctx: Context, since: number): { saved?: string; first?: string } {
  let first: string | undefined;
  for (const entry of newestFirst(ctx.sessionManager)) {
    if (entry.type !== "model_change" || entry.role === "fallback") continue;
    if (Date.parse(entry.timestamp ?? "") < since) return { saved: modelOf(entry) };
    first = modelOf(entry);
  }
  return { first };
}

/** The policy's name for a model that may have been typed with no provider. */
function memberNamed(policy: Policy, typed: string | undefined, live: string): string | undefined {
  const names = (model: string): boolean => sameName(model, typed ?? "") || sameName(splitName(model).id, typed ?? "");
  return names(live) ? live : Object.values(policy.classes).flat().find(names);
}

/** `since` is when the extensions began to load. Undefined means the live model. */
export function primaryAtOpening(ctx: Context, opening: Opening, policy: Policy, since: number): string | undefined {
  const { named, configured, standIn, asItIs } = opening;
  const live = liveModel(ctx);
  if (standIn || asItIs || !live) return standIn?.primary;
  const { saved, first } = named ? {} : modelsLogged(ctx, since);
  const wanted = memberNamed(policy, named ?? saved ?? configured, live);
  if (wanted && wanted !== live && !usableModel(ctx, wanted)) return wanted;
  // An extension that was loaded before this one may have switched already.
  return isHeadless(ctx) ? memberNamed(policy, named ?? saved ?? first, live) : undefined;
}
