// omp's chains and pins, as the policy wants them. overlays/pins.yml says what each pin is for.
import { keyOf, sameName, splitName, THINKING_LEVELS } from "../../models.ts";
import { isObject } from "../../state/read.ts";
import { valueAt } from "./settings.ts";

export type Chains = Record<string, string[]>;

export const PINS = {
  "retry.modelFallback": true,
  "retry.fallbackOn": "any",
  "retry.fallbackRevertPolicy": "cooldown-expiry",
  "retry.usageAwareFallback": false,
  "contextPromotion.enabled": false,
  "providers.anthropic.serverSideFallback": false,
  "prewalk.enabled": false,
  "prewalk.auto": "off",
  "task.prewalk": false,
  "task.agentPrewalkAuto": null,
};

export const METHOD_ORDER = "compaction.methodOrder";
/** omp 19's own, for when it cannot be asked. */
export const DEFAULT_METHODS = ["remote", "handoff", "snapcompact", "spotlight", "shake", "smolscan", "soft"];

/** Without the methods that ask the models of other roles, for where nothing holds a summary to the class. */
export function methodsInClass(methods: unknown): string[] {
  return (Array.isArray(methods) ? methods : DEFAULT_METHODS).filter(
    (method) => !["soft", "smolscan"].includes(method),
  );
}

/** omp takes any abbreviation of a thinking level, such as `:hi`, and has two levels of its own. */
export function keyMayName(key: string, model: string): boolean {
  const name = keyOf(key);
  const bare = keyOf(model);
  const levels = [...THINKING_LEVELS, "auto", "inherit"];
  return (
    name === bare || (name.length > bare.length + 2 && levels.some((level) => `${bare}:${level}`.startsWith(name)))
  );
}

/** Chains are transitive, and a key with a thinking level beats the bare one: so every model, at every level. */
export function chainsFor(models: string[], chainOf: (model: string) => string[], known: string[] = []): Chains {
  const keysOf = (model: string): string[] => [
    model,
    ...THINKING_LEVELS.map((level) => `${model}:${level}`),
    ...known.filter((key) => keyMayName(key, model)),
  ];
  return Object.fromEntries(models.flatMap((model) => keysOf(model).map((key) => [key, chainOf(model)])));
}

/** The part of a route that the operator's overlays leave. Only the primary's own chain counts, as it would in omp. */
export function narrowed([primary = "", ...standIns]: string[], overlays: unknown[]): string[] {
  const said = (id: string): unknown[] =>
    overlays.map((overlay) => valueAt(overlay, id)).filter((value) => value !== undefined);
  const maps = said("retry.fallbackChains");
  const switches = [said("retry.modelFallback").at(-1), said("retry.enabled").at(-1)];
  if (switches.includes(false) || maps.at(-1) === null) return [primary];
  const chains = Object.entries(Object.assign({}, ...maps.filter(isObject))).flatMap(([key, chain]) =>
    keyMayName(key, primary) && Array.isArray(chain) ? [chain.map(String)] : [],
  );
  const lists = (chain: string[], model: string): boolean =>
    chain.some(
      (entry) => keyMayName(entry, model) || sameName(entry.replace(/\/\*$/, `/${splitName(primary).id}`), model),
    );
  return [primary, ...standIns.filter((model) => chains.every((chain) => lists(chain, model)))];
}
