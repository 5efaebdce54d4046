// A compaction's summary goes to the first of many models that has a key, and no event announces it.
import type { AgentSession } from "@oh-my-pi/pi-coding-agent";
import { nameOf } from "../../models.ts";
import { processState } from "../../process-state.ts";

type Allows = (model: string) => boolean;

/** By model registry, which a session shares with its subagents. */
const holds = processState("summary-holds", () => new WeakMap<object, Map<AgentSession, Allows>>());

/** While this session compacts, a model that is not allowed has no key. Returns the function that ends the hold. */
export function holdSummaries(session: AgentSession, allows: Allows): () => void {
  const registry = session.modelRegistry;
  const sessions = holds.get(registry) ?? new Map<AgentSession, Allows>();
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
  return () => void sessions.delete(session);
}
