// A scripted answer, as each provider API streams it.

export const APIS = ["openai-completions", "anthropic-messages", "openai-responses"] as const;
export type WireApi = (typeof APIS)[number];

export interface Answer {
  model: string;
  tool?: { name: string; args: object };
  inputTokens: number;
  truncated: boolean;
}

/** The frames of one stream, in the order: open, text (any number of times), close. */
export interface Frames {
  open(): string;
  text(delta: string): string;
  /** The tool call alone, for a stream that is not closed. */
  call(): string;
  close(text: string): string;
  error(body: string): string;
}

const OUTPUT_TOKENS = 5;
let calls = 0;

const data = (frame: object): string => `data: ${JSON.stringify(frame)}\n\n`;
const event = (type: string, frame: object = {}): string => `event: ${type}\n${data({ type, ...frame })}`;
const errorEvent = (body: string): string => `event: error\ndata: ${body}\n\n`;

function completions({ model, tool, inputTokens, truncated }: Answer): Frames {
  const chunk = (delta: object, finish_reason: string | null = null, rest: object = {}): string =>
    data({ id: "lab", object: "chat.completion.chunk", model, choices: [{ index: 0, delta, finish_reason }], ...rest });
  const usage = {
    prompt_tokens: inputTokens,
    completion_tokens: OUTPUT_TOKENS,
    total_tokens: inputTokens + OUTPUT_TOKENS,
  };
  const call = tool && {
    index: 0,
    id: `call_${++calls}`,
    type: "function",
    function: { name: tool.name, arguments: JSON.stringify(tool.args) },
  };
  return {
    open: () => chunk({ role: "assistant" }),
    text: (content) => chunk({ content }),
    call: () => chunk({ tool_calls: [call] }),
    close: () =>
      `${call ? chunk({ tool_calls: [call] }) : ""}${chunk({}, call ? "tool_calls" : truncated ? "length" : "stop", { usage })}data: [DONE]\n\n`,
    error: (body) => `data: ${body}\n\n`,
  };
}

function anthropic({ model, tool, inputTokens, truncated }: Answer): Frames {
  const message = {
    id: "msg_lab",
    type: "message",
    role: "assistant",
    model,
    content: [],
    usage: { input_tokens: inputTokens, output_tokens: 0 },
  };
  const call =
    tool &&
    event("content_block_start", {
      index: 1,
      content_block: { type: "tool_use", id: `toolu_${++calls}`, name: tool.name, input: {} },
    }) +
      event("content_block_delta", {
        index: 1,
        delta: { type: "input_json_delta", partial_json: JSON.stringify(tool.args) },
      }) +
      event("content_block_stop", { index: 1 });
  const stop_reason = call ? "tool_use" : truncated ? "max_tokens" : "end_turn";
  return {
    open: () =>
      event("message_start", { message }) +
      event("content_block_start", { index: 0, content_block: { type: "text", text: "" } }),
    text: (text) => event("content_block_delta", { index: 0, delta: { type: "text_delta", text } }),
    call: () => call ?? "",
    close: () =>
      event("content_block_stop", { index: 0 }) +
      (call ?? "") +
      event("message_delta", { delta: { stop_reason }, usage: { output_tokens: OUTPUT_TOKENS } }) +
      event("message_stop"),
    error: errorEvent,
  };
}

function responses({ model, tool, inputTokens, truncated }: Answer): Frames {
  const item = { type: "message", id: `msg_${++calls}`, role: "assistant", status: "completed" };
  const place = { item_id: item.id, output_index: 0, content_index: 0 };
  const usage = { input_tokens: inputTokens, output_tokens: OUTPUT_TOKENS, total_tokens: inputTokens + OUTPUT_TOKENS };
  const call = tool && {
    type: "function_call",
    id: `fc_${calls}`,
    call_id: `call_${calls}`,
    name: tool.name,
    arguments: JSON.stringify(tool.args),
  };
  return {
    open: () =>
      event("response.created", { response: { id: "resp_lab", model } }) +
      event("response.output_item.added", { output_index: 0, item: { ...item, content: [] } }) +
      event("response.content_part.added", { ...place, part: { type: "output_text", text: "" } }),
    text: (delta) => event("response.output_text.delta", { ...place, delta }),
    call: () => event("response.output_item.added", { output_index: 1, item: call }),
    close: (text) =>
      event("response.output_item.done", {
        output_index: 0,
        item: { ...item, content: [{ type: "output_text", text }] },
      }) +
      (call
        ? ["added", "done"]
            .map((stage) => event(`response.output_item.${stage}`, { output_index: 1, item: call }))
            .join("")
        : "") +
      event("response.completed", {
        response: { id: "resp_lab", model, status: truncated ? "incomplete" : "completed", usage },
      }),
    error: errorEvent,
  };
}

export function framesFor(path: string, answer: Answer): Frames {
  if (path.includes("/messages")) return anthropic(answer);
  return path.includes("/responses") ? responses(answer) : completions(answer);
}
