// Takes a summary's request out of omp's hands. omp has no hook for that, and holds its sender in a private field.
// But just before it sends, it looks for an extension's API under the model's `api`, so for that look `api` is ours.
import type { AgentSession } from "@oh-my-pi/pi-coding-agent";
import type { StreamFn } from "./internals.ts";
import { type ModelRequest, type OmpEvent, type OmpReply, streamOf } from "./requests.ts";

type OmpModel = ModelRequest[0];
export type SendSummary = (...request: ModelRequest) => Promise<OmpReply>;

const DETOUR_API = "evenkeel-summary";

interface Summary {
  signal: AbortSignal;
  send: SendSummary;
}

/** For each model, the summaries that omp is about to send to it. A turn that is split has two at once. */
const expected = new WeakMap<OmpModel, Summary[]>();
const diverted = new WeakSet<AbortSignal>();
/** The models whose `api` may give ours, each with a copy of itself as it was. */
const trapped = new WeakMap<OmpModel, OmpModel>();

/** omp's plain sender, which a summary would have gone through. */
export async function plainSender(): Promise<StreamFn> {
  const hostModule = "@oh-my-pi/pi-ai";
  return (await import(hostModule)).streamSimple;
}

/** Gives a model other properties, and returns the function that puts its own back. */
export function redefine(model: OmpModel, properties: Record<string, () => unknown>): () => void {
  const before = Object.getOwnPropertyDescriptors(model);
  for (const [name, get] of Object.entries(properties))
    Object.defineProperty(model, name, { get, configurable: true, enumerable: name !== "transport" });
  return () => {
    for (const name of Object.keys(properties)) {
      if (before[name]) Object.defineProperty(model, name, before[name]);
      else Reflect.deleteProperty(model, name);
    }
  };
}

/**
 * Until the event loop turns, a look at the model's `transport` makes `api` ours for the rest of that call. Only the
 * ordinary sender looks there, so a provider's own compaction is not disturbed.
 */
function setTrap(model: OmpModel, headers: OmpModel["headers"]): void {
  if (trapped.has(model)) return;
  const real = { ...model };
  let isSending = false;
  const restore = redefine(model, {
    transport() {
      isSending = true;
      queueMicrotask(() => {
        isSending = false;
      });
      return real.transport;
    },
    api: () => (isSending ? DETOUR_API : real.api),
    // To resolve these itself, omp would go on with a copy of the model.
    headers: () => headers,
    resolveHeaders: () => undefined,
  });
  trapped.set(model, real);
  setImmediate(() => {
    trapped.delete(model);
    restore();
  });
}

/**
 * The summary that this request is, if it is one. Its signal tells. omp 18 replaces every signal on the way, so there
 * it is the next request that does not come from the agent's loop.
 */
function takeSummary([model, , options = {}]: ModelRequest): Summary | undefined {
  const summaries = expected.get(model) ?? [];
  const index = summaries.findIndex(({ signal }) => signal === options.signal);
  if (index >= 0) return summaries.splice(index, 1)[0];
  return trapped.has(model) && !("convertToLlm" in options) ? summaries.shift() : undefined;
}

async function* detour(summary: Summary | undefined, ...request: ModelRequest): AsyncGenerator<OmpEvent> {
  if (!summary) return yield* await (await plainSender())(...request);
  diverted.add(summary.signal);
  const reply = await summary.send(...request);
  yield reply.errorMessage
    ? { type: "error", reason: "error", error: reply }
    : { type: "done", reason: "stop", message: reply };
}

/** Gives `send` the request with this signal, which omp is about to send to `model`. */
export async function divert(
  registry: AgentSession["modelRegistry"],
  model: OmpModel,
  signal: AbortSignal,
  send: SendSummary,
): Promise<void> {
  const headers = model.resolveHeaders ? await model.resolveHeaders(signal) : model.headers;
  registry.registerProvider(DETOUR_API, {
    api: DETOUR_API,
    streamSimple(asked, context, options) {
      const summary = takeSummary([asked, context, options]);
      return streamOf(detour(summary, trapped.get(asked) ?? asked, context, options)) as never;
    },
  });
  // Those of an earlier trap were sent in another way, as a provider's own compaction is.
  const others = (trapped.has(model) && expected.get(model)) || [];
  expected.set(model, [...others, { signal, send }]);
  setTrap(model, headers);
}

export function wasDiverted(signal: AbortSignal | undefined): boolean {
  return signal !== undefined && diverted.has(signal);
}
