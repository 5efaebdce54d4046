// The requests of omp's agent, and the streams that answer them.
import { setImmediate as nextTick } from "node:timers/promises";
import type { AgentSession } from "@oh-my-pi/pi-coding-agent";
import { nameOf } from "../../models.ts";
import type { StreamFn } from "./internals.ts";

type Agent = AgentSession["agent"];
export type ModelRequest = Parameters<StreamFn>;

/** omp passes the whole configuration of its loop along with a request's options. */
interface LoopOptions {
  transformContext?(messages: Agent["state"]["messages"], signal?: AbortSignal): Promise<Agent["state"]["messages"]>;
  convertToLlm(messages: Agent["state"]["messages"], model: ModelRequest[0]): Promise<ModelRequest[1]["messages"]>;
  getServiceTier?(model: ModelRequest[0]): NonNullable<ModelRequest[2]>["serviceTier"];
}

/** The request, built again if another model is live now. */
export async function forLiveModel({ agent }: AgentSession, request: ModelRequest): Promise<ModelRequest> {
  const [asked, before, options] = request;
  const { model } = agent.state;
  if (!model || nameOf(model) === nameOf(asked)) return request;
  await nextTick(); // The agent's own list of messages runs a moment behind its loop.
  const { messages, thinkingLevel, disableReasoning } = agent.state;
  const loop = options as unknown as LoopOptions;
  const transformed = (await loop.transformContext?.(messages, options?.signal)) ?? messages;
  // Tools that are written into the prompt are the same for every model, and only the loop can write them.
  const inPrompt = !before.tools && agent.state.tools.length > 0;
  const context = inPrompt ? before : await agent.buildSideRequestContext(await loop.convertToLlm(transformed, model));
  const apiKey = await agent.getApiKey?.(model);
  const serviceTier = loop.getServiceTier?.(model);
  const metadata = agent.metadataForProvider(model.provider);
  return [model, context, { ...options, apiKey, metadata, serviceTier, reasoning: thinkingLevel, disableReasoning }];
}

export type OmpEvent = Awaited<ReturnType<StreamFn>> extends AsyncIterable<infer Item> ? Item : never;
export type OmpReply = Extract<OmpEvent, { type: "error" }>["error"];

/** As much of omp's stream as its loop uses. */
export function streamOf(events: AsyncGenerator<OmpEvent>): Awaited<ReturnType<StreamFn>> {
  let result: OmpReply | undefined;
  async function* watched(): AsyncGenerator<OmpEvent> {
    for await (const event of events) {
      if (event.type === "done" || event.type === "error") result = event.type === "done" ? event.message : event.error;
      yield event;
    }
  }
  return { [Symbol.asyncIterator]: watched, result: async () => result } as unknown as Awaited<ReturnType<StreamFn>>;
}
