// A scripted answer, as a provider's API streams it. The drill needs only chat completions; the tests add the others.
import type { IncomingHttpHeaders } from "node:http";

export interface Answer {
  model: string;
  tool?: { name: string; args: object };
  thinking?: string;
  inputTokens: number;
  /** `length`, or the wire's own word for another early end. */
  stopReason?: string;
}

/** The frames of one stream, in the order: open, text (any number of times), close. */
export interface Frames {
  open(): string | Buffer;
  text(delta: string): string | Buffer;
  /** Part of the tool call, for a stream that is not closed. */
  halfCall(): string | Buffer;
  close(text: string): string | Buffer;
  error(body: string): string | Buffer;
}

export interface Wire {
  path: RegExp;
  frames(answer: Answer): Frames;
  contentType?: string;
  /** By default the body is plain, and names the model. */
  decode?(body: Buffer, headers: IncomingHttpHeaders): Buffer;
  modelIn?(url: string): string | undefined;
}

export const OUTPUT_TOKENS = 5;
let ids = 0;

export const nextId = (): number => ++ids;
export const data = (frame: object): string => `data: ${JSON.stringify(frame)}\n\n`;

export const COMPLETIONS: Wire = {
  path: /\/chat\/completions/,
  frames({ model, tool, thinking, inputTokens, stopReason }) {
    const chunk = (delta: object, finish_reason: string | null = null, rest: object = {}): string =>
      data({
        id: "lab",
        object: "chat.completion.chunk",
        model,
        choices: [{ index: 0, delta, finish_reason }],
        ...rest,
      });
    const usage = {
      prompt_tokens: inputTokens,
      completion_tokens: OUTPUT_TOKENS,
      total_tokens: inputTokens + OUTPUT_TOKENS,
    };
    const call = (end?: number): string => {
      const named = { name: tool?.name, arguments: JSON.stringify(tool?.args).slice(0, end) };
      return chunk({ tool_calls: [{ index: 0, id: `call_${nextId()}`, type: "function", function: named }] });
    };
    return {
      open: () => chunk({ role: "assistant" }) + (thinking ? chunk({ reasoning_content: thinking }) : ""),
      text: (content) => chunk({ content }),
      halfCall: () => call(-1),
      close: () =>
        `${tool ? call() : ""}${chunk({}, stopReason ?? (tool ? "tool_calls" : "stop"), { usage })}data: [DONE]\n\n`,
      error: (body) => `data: ${body}\n\n`,
    };
  },
};
