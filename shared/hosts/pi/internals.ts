// The one internal of Pi that we use: the runtime behind its model registry, through which every request is sent.
import { wrapMethod } from "../patches.ts";
import type { PiContext, PiHost } from "../types.ts";

type Registry = PiContext["modelRegistry"];
export type PiSend = Registry["streamSimple"];

interface Runtime {
  streamSimple: PiSend;
  builtins?: Map<string, { getModels(): { id: string }[] }>;
}

export function runtimeOf({ modelRegistry }: PiContext): Runtime | undefined {
  const { runtime } = modelRegistry as unknown as { runtime?: Runtime };
  return typeof runtime?.streamSimple === "function" ? runtime : undefined;
}

/** For as long as the session lasts. */
export function wrapPiRequests(
  { onUnload }: Pick<PiHost, "onUnload">,
  ctx: PiContext,
  wrap: (send: PiSend) => PiSend,
): void {
  const runtime = runtimeOf(ctx);
  if (runtime) onUnload(wrapMethod(runtime, "streamSimple", wrap));
}

/** Where Pi does not tell its own models from its user's, all of them count. */
export function shippedModels(ctx: PiContext): string[] {
  const providers = runtimeOf(ctx)?.builtins;
  const models = providers ? [...providers.values()].flatMap((one) => one.getModels()) : ctx.modelRegistry.getAll();
  return models.map(({ id }) => id);
}
