// The only use of omp's internals. Where a version of omp lacks a part of this, that part does nothing.
import type { AgentSession } from "@oh-my-pi/pi-coding-agent";
import { nameOf } from "../../models.ts";
import { processState } from "../../process-state.ts";
import { attempt } from "../../state/read.ts";
import type { OmpApi, OmpContext } from "../types.ts";

export type StreamFn = AgentSession["agent"]["streamFn"];

/** By model registry, which a session shares with its subagents. */
const holds = processState("summary-holds", () => new WeakMap<object, Map<AgentSession, (model: string) => boolean>>());

function sessionOf(omp: OmpApi, ctx: OmpContext): AgentSession | undefined {
  const agents = attempt(() => omp.pi.AgentRegistry.global().list());
  return agents?.find(({ session }) => session?.sessionManager === ctx.sessionManager)?.session ?? undefined;
}

/** A session's agent sends the live model's requests, and no others, through its `streamFn`. */
export function wrapLiveRequests(omp: OmpApi, ctx: OmpContext, wrap: (send: StreamFn) => StreamFn): void {
  const agent = sessionOf(omp, ctx)?.agent;
  if (typeof agent?.streamFn === "function") agent.streamFn = wrap(agent.streamFn);
}

/** The chains that omp would walk now; undefined if it would not hop, or does not say. */
export function effectiveChains(omp: OmpApi, ctx: OmpContext): Record<string, string[]> | undefined {
  return attempt(() => {
    const settings = sessionOf(omp, ctx)?.settings;
    const hops = settings?.get("retry.enabled") && settings.get("retry.modelFallback");
    return hops ? settings?.get("retry.fallbackChains") : undefined;
  });
}

/** omp's own cooldown. A version that does not say counts as resting, so nothing is done on a guess. */
export function isResting(ctx: OmpContext, model: string): boolean {
  return attempt(() => ctx.modelRegistry.isSelectorSuppressed(model)) ?? true;
}

export function endRest(ctx: OmpContext, model: string): void {
  attempt(() => ctx.modelRegistry.clearSuppressedSelector(model));
}

/**
 * A compaction summary goes to the first of many models that has a key, and no event announces it. While this session
 * compacts, a model that is not allowed has no key.
 */
export function holdSummaries(omp: OmpApi, ctx: OmpContext, allows: (model: string) => boolean): void {
  const session = sessionOf(omp, ctx);
  if (typeof session?.isCompacting !== "boolean") return;
  const registry = ctx.modelRegistry;
  const sessions = holds.get(registry) ?? new Map<AgentSession, typeof allows>();
  if (!holds.has(registry)) {
    holds.set(registry, sessions);
    const getApiKey = registry.getApiKey.bind(registry);
    registry.getApiKey = async (model, sessionId, options) => {
      for (const [held, isAllowed] of sessions) {
        const compacting = held.isCompacting || held.compactionSpeculation === "running";
        if (compacting && held.sessionId === sessionId && !isAllowed(nameOf(model))) return undefined;
      }
      return getApiKey(model, sessionId, options);
    };
  }
  sessions.set(session, allows);
  omp.on("session_shutdown", () => void sessions.delete(session));
}

export function summariesAreHeld(ctx: OmpContext): boolean {
  return holds.has(ctx.modelRegistry);
}

export type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>;

/** The fetch that omp would use for a model. It has a TLS profile of its own for Anthropic, which must be kept. */
export async function nativeFetch(model: { provider: string; api: string }): Promise<Fetch | undefined> {
  if (model.provider !== "anthropic" || model.api !== "anthropic-messages") return fetch;
  const hostModule = "@oh-my-pi/pi-ai/providers/cowork-fetch";
  return (await import(hostModule).catch(() => undefined))?.coworkFetch;
}
