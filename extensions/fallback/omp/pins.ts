// Sets an omp session's chains and pins at run time, so that omp itself takes no route that the router has not chosen.
import { delimiter, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { optionValues } from "../../../shared/hosts/launch-line.ts";
import { chainsFor, PINS } from "../../../shared/hosts/omp/chains.ts";
import { canHoldSummaries, type Internals } from "../../../shared/hosts/omp/internals.ts";
import { type Settings, valueAt } from "../../../shared/hosts/omp/settings.ts";
import type { OmpContext } from "../../../shared/hosts/types.ts";
import { nameOf } from "../../../shared/models.ts";
import { loadYaml } from "../../../shared/policy/load.ts";
import { findModel } from "../../../shared/session/branch.ts";
import { claimAssignment } from "../../../shared/session/task.ts";
import { expandHome, taskPath } from "../../../shared/state/paths.ts";
import { isRecord } from "../../../shared/state/read.ts";

const METHODS = "compaction.methodOrder";
/** omp has read the others by the time that an extension starts; the router undoes what they do. */
const SET_AT_RUN_TIME = Object.entries(PINS).filter(([id]) => !/prewalk/i.test(id) && id !== METHODS);

/** The overlays that the operator passed, in order. That of `evenkeel run` is only the policy as it was at launch. */
export async function operatorOverlays(cwd: string): Promise<unknown[]> {
  const { task } = claimAssignment();
  const files = [...(process.env.PI_CONFIG_FILES?.split(delimiter) ?? []), ...optionValues("--config")]
    .filter((file) => file && !(task && file === taskPath(task, "overlay.yml")))
    .map((file) => resolve(cwd, expandHome(file)));
  const overlays = await Promise.all(files.map(loadYaml));
  // What cannot be read may have said that nothing is to hop.
  return overlays.map((overlay) => (typeof overlay === "string" ? { retry: { modelFallback: false } } : overlay.data));
}

/** Returns the function that fits the settings to a route, or to having none. */
export function createPinner(
  ctx: OmpContext,
  internals: Internals,
  settings: Settings,
  overlays: unknown[],
): (route?: string[]) => void {
  const chains = settings.get("retry.fallbackChains");
  const own = isRecord(chains) ? chains : {};
  const chosenIn = (layers: unknown[], id: string): unknown =>
    layers.map((layer) => valueAt(layer, id)).find((value) => value !== undefined);
  const change = (id: string, value: unknown): unknown =>
    !isDeepStrictEqual(settings.get(id), value) && settings.set(id, value);

  return (route) => {
    // With a relay, omp's chains have nothing left to do. Without one, they do the hopping.
    const usable = (route ?? []).flatMap((name) => findModel(ctx, name) ?? []).map(nameOf);
    const chainOf = (model: string): string[] => (internals.sender() ? [] : usable.filter((other) => other !== model));
    change("retry.fallbackChains", { ...own, ...chainsFor(usable, chainOf, Object.keys(own)) });

    // A pin may be there from the launch, an earlier model or a parent session. With no route, the user's value returns.
    const layers = [...overlays.toReversed(), ...internals.configuration()];
    for (const [id, pin] of SET_AT_RUN_TIME) {
      if (route) change(id, pin);
      else if (settings.get(id) === pin) change(id, chosenIn(layers, id) ?? pin);
    }
    // An overlay leaves `soft` out to keep summaries in the class, at the price of recovering from an overflow.
    const needsNoPin = !route || canHoldSummaries(internals.session());
    if (needsNoPin && isDeepStrictEqual(settings.get(METHODS), PINS[METHODS]))
      change(METHODS, chosenIn(internals.configuration(), METHODS) ?? [...PINS[METHODS], "soft"]);
  };
}
