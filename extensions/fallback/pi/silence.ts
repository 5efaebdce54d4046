// Fails a request that produces nothing for too long.
import type { PiApi } from "../../../shared/hosts/types.ts";
import { createInterruption } from "../interrupt.ts";

/** `limit` is in seconds, and 0 is off. */
export function watchForSilence(pi: PiApi, limit: () => number): void {
  let unwrap: (() => void) | undefined;
  const release = (): void => {
    unwrap?.();
    unwrap = undefined;
  };

  // Registering a provider would displace another extension's, and would time summaries too. This wraps one request.
  pi.on("turn_start", (_, ctx) => {
    release();
    const seconds = limit();
    const provider = ctx.model && seconds > 0 ? ctx.modelRegistry.getProvider(ctx.model.provider) : undefined;
    if (!provider) return;
    const send = provider.streamSimple;
    unwrap = () => Object.assign(provider, { streamSimple: send });
    provider.streamSimple = (model, context, options) => {
      release();
      const interruption = createInterruption(options?.signal);
      const stream = send.call(provider, model, context, { ...options, signal: interruption.signal });
      interruption.attach(stream, seconds);
      return stream;
    };
  });
  pi.on("agent_end", release);
}
