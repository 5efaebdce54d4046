// A compaction's summary goes to the first of many models that has a key, and no event announces it or its failure.
// Every method of compaction asks the model registry for that key, so that is where a summary is held to the class.
import type { AgentSession } from "@oh-my-pi/pi-coding-agent";
import { nameOf } from "../../models.ts";
import { processState } from "../../process-state.ts";
import { wrapMethod } from "../patches.ts";
import { divert, redefine, type SendSummary, wasDiverted } from "./detour.ts";
import type { ModelRequest } from "./requests.ts";

type Registry = AgentSession["modelRegistry"];
type OmpModel = ModelRequest[0];
type Resolver = (step: { error?: unknown; signal?: AbortSignal }) => Promise<unknown>;

export interface SummaryHold {
  allows(model: string): boolean;
  /** Whether a summary that is meant for this model is to go to `send`. */
  diverts(model: string): boolean;
  send: SendSummary;
  /** The method of the automatic compaction that is under way. */
  method(): string | undefined;
}

interface Holds {
  sessions: Map<AgentSession, SummaryHold>;
  undos: (() => void)[];
}

/** By model registry, which a session shares with its subagents. */
const holds = processState("summary-holds", () => new WeakMap<Registry, Holds>());

function isSummarising(session: AgentSession): boolean {
  return session.isCompacting || session.isBackgroundCompacting || session.compactionSpeculation === "running";
}

/** With thinking off, omp would send a copy of a model whose thinking it has to probe, and a copy cannot be diverted. */
function preventCopy(model: OmpModel, session: AgentSession): () => void {
  const { thinking } = model;
  const verified = thinking && { ...thinking, unverified: false };
  const isOnlySummarising = (): boolean => session.isCompacting || (isSummarising(session) && !session.isStreaming);
  return redefine(model, { thinking: () => (isOnlySummarising() ? verified : thinking) });
}

function patch(registry: Registry, { sessions, undos }: Holds): void {
  const uncopied = new WeakMap<OmpModel, AgentSession>();
  const plainResolver = registry.resolver.bind(registry) as unknown as (
    model: OmpModel,
    ...rest: unknown[]
  ) => Resolver;
  const summarising = (sessionId: unknown): [AgentSession, SummaryHold] | undefined =>
    [...sessions].find(([session]) => session.sessionId === sessionId && isSummarising(session));

  function resolver(model: OmpModel, ...rest: unknown[]): Resolver {
    const resolve = plainResolver(model, ...rest);
    const [session, hold] = summarising(rest[0]) ?? [];
    if (!session || !hold || typeof model === "string" || !hold.diverts(nameOf(model))) return resolve;
    if (model.thinking?.unverified && uncopied.get(model) !== session) {
      uncopied.set(model, session);
      undos.push(preventCopy(model, session));
    }
    return async (step) => {
      // The router has had its say on this error, and omp must not blame its key.
      if (step.error && wasDiverted(step.signal)) return undefined;
      const key = await resolve(step);
      if (step.signal && !step.error) await divert(registry, model, step.signal, hold.send).catch(() => undefined);
      return key;
    };
  }

  undos.push(
    wrapMethod(registry, "resolver", () => resolver as unknown as Registry["resolver"]),
    wrapMethod(registry, "getApiKey", (getApiKey) => async (model, sessionId, ...rest) => {
      const [, hold] = summarising(sessionId) ?? [];
      if (hold && !hold.allows(nameOf(model))) return undefined;
      const key = await getApiKey(model, sessionId, ...rest);
      // Smolscan sends with whatever it is given here, where the other methods go on to ask for a resolver.
      return key && hold?.method() === "smolscan" ? (resolver(model, sessionId) as unknown as string) : key;
    }),
  );
}

/** While this session compacts, a model that is not allowed has no key. Returns the function that ends the hold. */
export function holdSummaries(session: AgentSession, hold: SummaryHold): () => void {
  const registry = session.modelRegistry;
  const shared = holds.get(registry) ?? { sessions: new Map(), undos: [] };
  if (shared.sessions.size === 0) patch(registry, shared);
  shared.sessions.set(session, hold);
  holds.set(registry, shared);
  return () => {
    shared.sessions.delete(session);
    if (shared.sessions.size > 0) return;
    for (const undo of shared.undos.splice(0).reverse()) undo();
  };
}
