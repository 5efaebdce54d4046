// One request of omp's agent, built again for the model that is now live.
import { setImmediate as nextTick } from "node:timers/promises";
import type { AgentSession } from "@oh-my-pi/pi-coding-agent";
import { nameOf } from "../../models.ts";
import type { StreamFn } from "./internals.ts";

type Agent = AgentSession["agent"];
export type ModelRequest = Parameters<StreamFn>;

/** omp passes the whole configuration of its loop along with a request's options. */
interface LoopOptions {
  transformContext?(messages: Agent["state"]["messages"], signal?: AbortSignal): Promise<Agent["state"]["messages"]>;
  convertToLlm(messages: Agent["state"]["messages"]): Promise<ModelRequest[1]["messages"]>;
  getServiceTier?(model: ModelRequest[0]): NonNullable<ModelRequest[2]>["serviceTier"];
}

export async function forLiveModel({ agent }: AgentSession, request: ModelRequest): Promise<ModelRequest> {
  const [asked, before, options] = request;
  if (nameOf(agent.state.model) === nameOf(asked)) return request;
  await nextTick(); // The agent's own list of messages runs a moment behind its loop.
  const { model, messages, thinkingLevel, disableReasoning } = agent.state;
  const loop = options as unknown as LoopOptions;
  const transformed = (await loop.transformContext?.(messages, options?.signal)) ?? messages;
  // Tools that are written into the prompt are the same for every model, and only the loop can write them.
  const inPrompt = !before.tools && agent.state.tools.length > 0;
  const context = inPrompt ? before : await agent.buildSideRequestContext(await loop.convertToLlm(transformed));
  const apiKey = await agent.getApiKey?.(model);
  const serviceTier = loop.getServiceTier?.(model);
  const metadata = agent.metadataForProvider(model.provider);
  return [model, context, { ...options, apiKey, metadata, serviceTier, reasoning: thinkingLevel, disableReasoning }];
}
