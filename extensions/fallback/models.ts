// Looking a policy's model up in the host.
import type { Context } from "../../shared/hosts/types.ts";
import { keyOf, nameOf, splitName } from "../../shared/models.ts";

/** Room for the reply, and for a tokenizer that counts differently. */
const USABLE_SHARE = 0.9;

/** Exact but for letter case. The hosts' own matching is fuzzy, and could reach any model. */
export function findModel<Ctx extends Context>(ctx: Ctx, name: string): Ctx["model"] {
  const { provider, id } = splitName(name);
  const key = keyOf(name);
  const registry = ctx.modelRegistry;
  return (registry.find(provider, id) ??
    registry.getAll().find((model) => nameOf(model).toLowerCase() === key)) as Ctx["model"];
}

export function holds({ contextWindow }: { contextWindow: number | null }, tokens: number | null | undefined): boolean {
  return !contextWindow || (tokens ?? 0) <= contextWindow * USABLE_SHARE;
}
