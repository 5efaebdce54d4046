// The one place that asks which host this is.
import { ompLifecycle } from "./omp/events.ts";
import { internalsOf } from "./omp/internals.ts";
import { ompModels } from "./omp/models.ts";
import { OMP } from "./omp/profile.ts";
import { lackingInPi } from "./pi/abilities.ts";
import { piLifecycle } from "./pi/events.ts";
import { piModels } from "./pi/models.ts";
import { PI } from "./pi/profile.ts";
import type { Api, Host, OmpHost, PiContext, PiHost } from "./types.ts";

export function connectTo(api: Api): Host {
  if ("zod" in api) {
    const internals = internalsOf(api);
    const parts = { ...ompLifecycle(api, internals), models: ompModels(api, internals), lacks: internals.lacks };
    return { name: "omp", api, profile: OMP, internals, ...parts };
  }
  return {
    name: "pi",
    api,
    profile: PI,
    ...piLifecycle(api),
    models: piModels(api),
    lacks: async (ctx) => lackingInPi(ctx as PiContext),
  };
}

/** Runs the host's own part of an extension. */
export function onHost<T>(host: Host, parts: { omp(host: OmpHost): T; pi(host: PiHost): T }): T {
  return host.name === "omp" ? parts.omp(host) : parts.pi(host);
}
