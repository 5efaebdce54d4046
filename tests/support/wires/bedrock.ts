import { EventStreamCodec } from "@smithy/eventstream-codec";
import { OUTPUT_TOKENS, type Wire } from "../../../cli/lab/wire.ts";

const codec = new EventStreamCodec(
  (bytes) => Buffer.from(bytes).toString(),
  (text) => Buffer.from(text),
);

function message(kind: "event" | "exception", type: string, payload: object) {
  const fields = { ":message-type": kind, [`:${kind}-type`]: type, ":content-type": "application/json" };
  const headers = Object.fromEntries(Object.entries(fields).map(([name, value]) => [name, { type: "string", value }]));
  return Buffer.from(codec.encode({ headers, body: Buffer.from(JSON.stringify(payload)) }));
}

export const BEDROCK: Wire = {
  path: /\/converse-stream/,
  contentType: "application/vnd.amazon.eventstream",
  modelIn: (url) => decodeURIComponent(/\/model\/(.*)\//.exec(url)[1]),
  frames: ({ inputTokens, stopReason }) => ({
    open: () => message("event", "messageStart", { role: "assistant" }),
    text: (text) => message("event", "contentBlockDelta", { contentBlockIndex: 0, delta: { text } }),
    halfCall: () => "",
    close: () =>
      Buffer.concat([
        message("event", "contentBlockStop", { contentBlockIndex: 0 }),
        message("event", "messageStop", { stopReason: stopReason?.replace("length", "max_tokens") ?? "end_turn" }),
        message("event", "metadata", {
          usage: { inputTokens, outputTokens: OUTPUT_TOKENS, totalTokens: inputTokens + OUTPUT_TOKENS },
        }),
      ]),
    error(body) {
      const { exception, ...payload } = JSON.parse(body);
      return message("exception", exception, payload);
    },
  }),
};
