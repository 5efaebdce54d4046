// Sets an omp session's chains and pins at run time, so that omp itself takes no route that the router has not chosen.
import { delimiter, resolve } from "node:path";
import { findModel } from "../../../shared/hosts/branch.ts";
import { optionValues } from "../../../shared/hosts/launch-line.ts";
import { chainsFor, DEFAULT_METHODS, METHOD_ORDER, methodsInClass, PINS } from "../../../shared/hosts/omp/chains.ts";
import { canHoldSummaries, type Internals } from "../../../shared/hosts/omp/internals.ts";
import { type Settings, valueAt } from "../../../shared/hosts/omp/settings.ts";
import type { OmpContext } from "../../../shared/hosts/types.ts";
import { nameOf } from "../../../shared/models.ts";
import { loadYaml } from "../../../shared/policy/load.ts";
import { expandHome, launchPath } from "../../../shared/state/paths.ts";
import { isObject } from "../../../shared/state/read.ts";
import { claimAssignment } from "../../../shared/task/assignment.ts";

/** omp has read the others by the time that an extension starts; the router undoes what they do. */
const SET_AT_RUN_TIME = Object.entries(PINS).filter(([id]) => !/prewalk/i.test(id));

/** The overlays that the operator passed, in order. That of `evenkeel run` is only the policy as it was at launch. */
export async function operatorOverlays(cwd: string): Promise<unknown[]> {
  const { task } = claimAssignment();
  const files = [...(process.env.PI_CONFIG_FILES?.split(delimiter) ?? []), ...optionValues("--config")]
    .filter((file) => file && !(task && file === launchPath(task, "overlay.yml")))
    .map((file) => resolve(cwd, expandHome(file)));
  const overlays = await Promise.all(files.map(loadYaml));
  // What cannot be read may have said that nothing is to hop.
  return overlays.map((overlay) => (typeof overlay === "string" ? { retry: { modelFallback: false } } : overlay.data));
}

/** Whether an order is what one of our overlays makes of the user's, for omp 18 or 19. */
function isFromOurOverlay(order: unknown, usersOrder: unknown): boolean {
  const members = (methods: unknown): string =>
    `${[methods]
      .flat()
      .filter((one) => one !== "spotlight")
      .sort()}`;
  return [usersOrder, DEFAULT_METHODS].some((whole) => members(order) === members(methodsInClass(whole)));
}

/** Fits omp's settings to a route, or to having none. With no relay, omp's own chains do the hopping. */
export type Pinner = (route: string[] | undefined, hasRelay: boolean) => void;

export function createPinner(ctx: OmpContext, internals: Internals, settings: Settings, overlays: unknown[]): Pinner {
  const chains = settings.get("retry.fallbackChains");
  const own = isObject(chains) ? chains : {};
  const chosenIn = (layers: unknown[], id: string): unknown =>
    layers.map((layer) => valueAt(layer, id)).find((value) => value !== undefined);
  const configured = chosenIn(internals.configuration(), METHOD_ORDER) ?? settings.defaultOf(METHOD_ORDER);
  const inEffect = settings.get(METHOD_ORDER);
  // Our overlays keep summaries in the class at the price of recovering from an overflow, which we need not pay.
  const methods = isFromOurOverlay(inEffect, configured) ? (configured ?? DEFAULT_METHODS) : inEffect;

  return (route, hasRelay) => {
    const usable = (route ?? []).flatMap((name) => findModel(ctx, name) ?? []).map(nameOf);
    const chainOf = (model: string): string[] => (hasRelay ? [] : usable.filter((other) => other !== model));
    settings.set("retry.fallbackChains", { ...own, ...chainsFor(usable, chainOf, Object.keys(own)) });

    // A pin may be there from the launch, an earlier model or a parent session. With no route, the user's value returns.
    const layers = [...overlays.toReversed(), ...internals.configuration()];
    for (const [id, pin] of SET_AT_RUN_TIME) {
      if (route) settings.set(id, pin);
      else if (settings.get(id) === pin) settings.set(id, chosenIn(layers, id) ?? settings.defaultOf(id) ?? pin);
    }
    settings.set(METHOD_ORDER, route && !canHoldSummaries(internals.session()) ? methodsInClass(methods) : methods);
  };
}
