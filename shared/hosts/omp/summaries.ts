// A compaction's summary goes to the first of many models that has a key, and no event announces it or its failure.
import type { AgentSession } from "@oh-my-pi/pi-coding-agent";
import { nameOf } from "../../models.ts";
import { processState } from "../../process-state.ts";
import { attempt } from "../../state/read.ts";
import type { StreamFn } from "./internals.ts";
import { type ModelRequest, type OmpEvent, type OmpReply, streamOf } from "./requests.ts";

type Registry = AgentSession["modelRegistry"];
type OmpModel = ModelRequest[0];

export interface SummaryHold {
  allows(model: string): boolean;
  /** Whether a summary that is meant for this model is to go to `send`. */
  diverts(model: string): boolean;
  send(...request: ModelRequest): Promise<OmpReply>;
}

const DETOUR = "evenkeel-summary";

/** By model registry, which a session shares with its subagents. */
const holds = processState("summary-holds", () => new WeakMap<Registry, Map<AgentSession, SummaryHold>>());

export function isSummarising(session: AgentSession): boolean {
  return session.isCompacting || session.compactionSpeculation === "running";
}

/** How many requests each model's trap has yet to catch. A turn that is split has two summaries at once. */
const traps = new WeakMap<OmpModel, { owed: number }>();

/**
 * omp looks for an extension's API just after it has checked the model's `transport`, so `api` gives ours for that one
 * look. A request that is sent in another way, as the provider's own compaction is, never sees it.
 */
function setTrap(model: OmpModel): { owed: number } {
  const before = Object.getOwnPropertyDescriptors(model);
  const { api, transport } = model;
  const trap = { owed: 0 };
  let isNext = false;
  const getTransport = (): unknown => {
    isNext = trap.owed > 0;
    return transport;
  };
  const getApi = (): string => {
    if (!isNext) return api;
    [isNext, trap.owed] = [false, trap.owed - 1];
    return DETOUR;
  };
  Object.defineProperties(model, { transport: { get: getTransport, configurable: true }, api: { get: getApi } });
  traps.set(model, trap);
  setImmediate(() => {
    traps.delete(model);
    Reflect.deleteProperty(model, "transport");
    Object.defineProperties(model, { api: before.api, ...(before.transport && { transport: before.transport }) });
  });
  return trap;
}

/** Sends the request that omp is about to dispatch to `send`. */
function divert(registry: Registry, model: OmpModel, send: SummaryHold["send"]): void {
  async function* events(...request: ModelRequest): AsyncGenerator<OmpEvent> {
    const reply = await send(...request);
    yield reply.errorMessage
      ? { type: "error", reason: "error", error: reply }
      : { type: "done", reason: "stop", message: reply };
  }
  registry.registerProvider(DETOUR, {
    api: DETOUR,
    streamSimple: (...request) => streamOf(events(...request)) as never,
  });
  (traps.get(model) ?? setTrap(model)).owed++;
}

function patch(registry: Registry, sessions: Map<AgentSession, SummaryHold>): void {
  /** omp asks for a candidate's key, and then for the resolver that it sends with. */
  const chosen = new WeakMap<object, SummaryHold>();
  const getApiKey = registry.getApiKey.bind(registry);
  registry.getApiKey = async (model, sessionId, options) => {
    const [, hold] = [...sessions].find(([session]) => session.sessionId === sessionId && isSummarising(session)) ?? [];
    if (hold && !hold.allows(nameOf(model))) return undefined;
    const key = await getApiKey(model, sessionId, options);
    if (key && hold?.diverts(nameOf(model))) chosen.set(model, hold);
    return key;
  };

  const resolver = registry.resolver.bind(registry) as (
    model: OmpModel,
    ...rest: unknown[]
  ) => (step: object) => Promise<unknown>;
  registry.resolver = ((model: OmpModel, ...rest: unknown[]) => {
    const [resolve, hold] = [resolver(model, ...rest), chosen.get(model)];
    if (!hold) return resolve;
    chosen.delete(model);
    return async (step: { error?: unknown }) => {
      // The router has had its say on this error, and omp must not blame its key.
      if (step.error) return undefined;
      const key = await resolve(step);
      attempt(() => divert(registry, model, hold.send));
      return key;
    };
  }) as unknown as Registry["resolver"];
}

/** While this session compacts, a model that is not allowed has no key. Returns the function that ends the hold. */
export function holdSummaries(session: AgentSession, hold: SummaryHold): () => void {
  const registry = session.modelRegistry;
  const sessions = holds.get(registry) ?? new Map<AgentSession, SummaryHold>();
  if (!holds.has(registry)) patch(registry, sessions);
  holds.set(registry, sessions.set(session, hold));
  return () => void sessions.delete(session);
}

/** omp's plain sender, which a summary would have gone through. */
export async function plainSender(): Promise<StreamFn> {
  const hostModule = "@oh-my-pi/pi-ai";
  return (await import(hostModule)).streamSimple;
}
