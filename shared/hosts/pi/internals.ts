// The one internal of Pi that we use: the runtime behind its model registry, through which every request is sent.
import type { PiApi, PiContext } from "../types.ts";

type Registry = PiContext["modelRegistry"];
export type PiSend = Registry["streamSimple"];

export function runtimeOf({ modelRegistry }: PiContext): { streamSimple: PiSend } | undefined {
  const { runtime } = modelRegistry as unknown as { runtime?: { streamSimple: PiSend } };
  return typeof runtime?.streamSimple === "function" ? runtime : undefined;
}

/** For as long as the session lasts. */
export function wrapPiRequests(pi: PiApi, ctx: PiContext, wrap: (send: PiSend) => PiSend): void {
  const runtime = runtimeOf(ctx);
  if (!runtime) return;
  const { streamSimple } = runtime;
  runtime.streamSimple = wrap(streamSimple.bind(runtime));
  pi.on("session_shutdown", () => void Object.assign(runtime, { streamSimple }));
}
