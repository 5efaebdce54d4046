// Pairs a tool call's arguments with its result, which both hosts report in separate events.
import type { Message } from "../state/entries.ts";
import { textOf } from "./branch.ts";
import type { Context, FinishedCall, Handler } from "./types.ts";

interface Started {
  toolCallId: string;
  args?: unknown;
}

export interface Ended {
  toolCallId: string;
  toolName: string;
  result?: Partial<Message> & { terminate?: boolean };
  isError: boolean;
}

export function resultText({ result }: Ended): string {
  return textOf({ role: "toolResult", content: result?.content });
}

/** Returns the handlers of the two events. `steady` takes out of a result what differs each time. */
export function followCalls(
  handler: Handler<FinishedCall>,
  effectOf: (call: Ended) => FinishedCall["effect"],
  steady: (text: string) => string = (text) => text,
): { onStart(call: Started): void; onEnd(call: Ended, ctx: Context): void } {
  const started = new Map<string, { args: unknown; at: number }>();
  return {
    onStart: ({ toolCallId, args }) => void started.set(toolCallId, { args, at: performance.now() }),
    onEnd(call, ctx) {
      const { args, at = performance.now() } = started.get(call.toolCallId) ?? {};
      started.delete(call.toolCallId);
      const describe = (): string => JSON.stringify([call.toolName, args, steady(resultText(call))]);
      handler(ctx, { name: call.toolName, describe, tookMs: performance.now() - at, effect: effectOf(call) });
    },
  };
}

const DIGEST_CHARS = 12;

/** The same for calls that have the same arguments and the same result. */
export function digestOf(call: FinishedCall): string {
  const { hash } = process.getBuiltinModule("node:crypto");
  return hash("sha256", call.describe()).slice(0, DIGEST_CHARS);
}
