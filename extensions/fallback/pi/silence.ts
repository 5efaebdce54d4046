// Fails a request that produces nothing for too long. Keep-alives never become stream events, so they do not count.
import type { PiApi, PiContext } from "../../../shared/hosts/types.ts";
import { SILENCE } from "../errors/classify.ts";
import { createInterruption } from "../interrupt.ts";

export function watchForSilence(pi: PiApi, seconds: number, applies: (ctx: PiContext) => boolean): void {
  let unwrap: (() => void) | undefined;
  const release = (): void => {
    unwrap?.();
    unwrap = undefined;
  };

  // Registering a provider would displace another extension's, and would time summaries too. This wraps one request.
  pi.on("turn_start", (_, ctx) => {
    release();
    const provider = ctx.model && applies(ctx) ? ctx.modelRegistry.getProvider(ctx.model.provider) : undefined;
    if (!provider) return;
    const send = provider.streamSimple;
    unwrap = () => Object.assign(provider, { streamSimple: send });
    provider.streamSimple = (model, context, options) => {
      release();
      const interruption = createInterruption(options?.signal);
      const stream = send.call(provider, model, context, { ...options, signal: interruption.signal });
      const timer = setTimeout(
        () => interruption.fail({ errorMessage: `${SILENCE} for ${seconds} s` }),
        seconds * 1000,
      );
      interruption.attach(stream, ({ type }) =>
        type === "done" || type === "error" ? clearTimeout(timer) : timer.refresh(),
      );
      return stream;
    };
  });
  pi.on("agent_end", release);
}
