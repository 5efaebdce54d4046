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
  const argumentsOf = new Map<string, unknown>();
  return {
    onStart: ({ toolCallId, args }) => void argumentsOf.set(toolCallId, args),
    onEnd(call, ctx) {
      const args = argumentsOf.get(call.toolCallId);
      argumentsOf.delete(call.toolCallId);
      const describe = (): string => JSON.stringify([call.toolName, args, steady(resultText(call))]);
      handler(ctx, { name: call.toolName, describe, effect: effectOf(call) });
    },
  };
}
