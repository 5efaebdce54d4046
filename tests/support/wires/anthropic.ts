import { nextId, OUTPUT_TOKENS, type Wire } from "../../../cli/lab/wire.ts";
import { errorEvent, event } from "./sse.ts";

export const ANTHROPIC: Wire = {
  path: /\/messages/,
  frames({ model, tool, inputTokens, stopReason }) {
    const usage = { input_tokens: inputTokens, output_tokens: 0 };
    const message = { id: `msg_${nextId()}`, type: "message", role: "assistant", model, content: [], usage };
    const call = (end?: number) =>
      event("content_block_start", {
        index: 1,
        content_block: { type: "tool_use", id: `toolu_${nextId()}`, name: tool.name, input: {} },
      }) +
      event("content_block_delta", {
        index: 1,
        delta: { type: "input_json_delta", partial_json: JSON.stringify(tool.args).slice(0, end) },
      });
    const stop_reason = stopReason?.replace("length", "max_tokens") ?? (tool ? "tool_use" : "end_turn");
    const stop_details =
      stopReason === "refusal"
        ? { type: "refusal", explanation: "The service is overloaded with such requests." }
        : undefined;
    return {
      open: () =>
        event("message_start", { message }) +
        event("content_block_start", { index: 0, content_block: { type: "text", text: "" } }),
      text: (text) => event("content_block_delta", { index: 0, delta: { type: "text_delta", text } }),
      halfCall: () => call(-1),
      close: () =>
        event("content_block_stop", { index: 0 }) +
        (tool ? call() + event("content_block_stop", { index: 1 }) : "") +
        event("message_delta", { delta: { stop_reason, stop_details }, usage: { output_tokens: OUTPUT_TOKENS } }) +
        event("message_stop"),
      error: errorEvent,
    };
  },
};
