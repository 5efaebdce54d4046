// The one place that asks which host this is.

import type { Host, OmpHost } from "./host.ts";
import { createEndOfRun } from "./omp/end-of-run.ts";
import { ompLifecycle } from "./omp/events.ts";
import { internalsOf } from "./omp/internals.ts";
import { ompModels } from "./omp/models.ts";
import { OMP } from "./omp/profile.ts";
import { ompQuota } from "./omp/quota.ts";
import { ompSpending } from "./omp/spending.ts";
import { undoOnShutdown } from "./patches.ts";
import { lackingInPi } from "./pi/abilities.ts";
import { piLifecycle } from "./pi/events.ts";
import { piModels } from "./pi/models.ts";
import { PI } from "./pi/profile.ts";
import { piQuota } from "./pi/quota.ts";
import { piSpending } from "./pi/spending.ts";
import type { Api, OmpApi, PiApi, PiContext, PiHost } from "./types.ts";

function connectToOmp(api: OmpApi): OmpHost {
  const onUnload = undoOnShutdown((handler) => api.on("session_shutdown", handler));
  const internals = internalsOf(api, onUnload);
  const endOfRun = createEndOfRun(api);
  const lifecycle = ompLifecycle(api, internals, endOfRun, onUnload);
  return {
    name: "omp",
    endOfRun,
    api,
    profile: OMP,
    internals,
    onUnload,
    ...lifecycle,
    quota: ompQuota(api, internals),
    spending: ompSpending(api, lifecycle, internals, onUnload),
    models: ompModels(api, internals, onUnload),
    lacks: internals.lacks,
  };
}

function connectToPi(api: PiApi): PiHost {
  const onUnload = undoOnShutdown((handler) => api.on("session_shutdown", handler));
  const lifecycle = piLifecycle(api);
  return {
    name: "pi",
    api,
    profile: PI,
    onUnload,
    ...lifecycle,
    quota: piQuota(api, onUnload),
    spending: piSpending(api, lifecycle),
    models: piModels(api, onUnload),
    lacks: async (ctx) => lackingInPi(ctx as PiContext),
  };
}

export function connectTo(api: Api): Host {
  return "zod" in api ? connectToOmp(api) : connectToPi(api);
}

/** Runs the host's own part of an extension. */
export function onHost<T>(host: Host, parts: { omp(host: OmpHost): T; pi(host: PiHost): T }): T {
  return host.name === "omp" ? parts.omp(host) : parts.pi(host);
}
