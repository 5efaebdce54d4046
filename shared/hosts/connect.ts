// The one place that asks which host this is.
import { ompLifecycle } from "./omp/events.ts";
import { ompModels } from "./omp/models.ts";
import { OMP } from "./omp/profile.ts";
import { piLifecycle } from "./pi/events.ts";
import { piModels } from "./pi/models.ts";
import { PI } from "./pi/profile.ts";
import type { Api, Host, OmpHost, PiHost } from "./types.ts";

export function connectTo(api: Api): Host {
  if ("zod" in api) return { name: "omp", api, profile: OMP, ...ompLifecycle(api), models: ompModels(api) };
  return { name: "pi", api, profile: PI, ...piLifecycle(api), models: piModels(api) };
}

/** Runs the host's own part of an extension. */
export function onHost<T>(host: Host, parts: { omp(host: OmpHost): T; pi(host: PiHost): T }): T {
  return host.name === "omp" ? parts.omp(host) : parts.pi(host);
}
