// OpenAI's Responses API, which Codex also speaks: over SSE, or over a WebSocket.
import { execFileSync } from "node:child_process";
import { WebSocketServer } from "ws";
import type { Provider } from "../../../cli/lab/provider.ts";
import { nextId, OUTPUT_TOKENS, type Wire } from "../../../cli/lab/wire.ts";
import { errorEvent, event } from "./sse.ts";

const UNZSTD = "await Bun.write(Bun.stdout, Bun.zstdDecompressSync(await Bun.stdin.bytes()))";

export const RESPONSES: Wire = {
  path: /\/responses/,
  decode: (input, headers) =>
    headers["content-encoding"] === "zstd" ? execFileSync("bun", ["-e", UNZSTD], { input }) : input,
  frames({ model, tool, inputTokens, stopReason }) {
    const n = nextId(); // omp hangs on a response id that it has seen before.
    const item = { type: "message", id: `msg_${n}`, role: "assistant", status: "completed" };
    const place = { item_id: item.id, output_index: 0, content_index: 0 };
    const usage = {
      input_tokens: inputTokens,
      output_tokens: OUTPUT_TOKENS,
      total_tokens: inputTokens + OUTPUT_TOKENS,
    };
    const call = (stage: string, end?: number) => {
      const named = { name: tool.name, arguments: JSON.stringify(tool.args).slice(0, end) };
      return event(`response.output_item.${stage}`, {
        output_index: 1,
        item: { type: "function_call", id: `fc_${n}`, call_id: `call_${n}`, ...named },
      });
    };
    const response = { id: `resp_${n}`, model };
    const ending = stopReason
      ? { status: "incomplete", incomplete_details: { reason: stopReason.replace("length", "max_output_tokens") } }
      : { status: "completed" };
    return {
      open: () =>
        event("response.created", { response }) +
        event("response.output_item.added", { output_index: 0, item: { ...item, content: [] } }) +
        event("response.content_part.added", { ...place, part: { type: "output_text", text: "" } }),
      text: (delta) => event("response.output_text.delta", { ...place, delta }),
      halfCall: () => call("added", -1),
      close: (text) =>
        event("response.output_item.done", {
          output_index: 0,
          item: { ...item, content: [{ type: "output_text", text }] },
        }) +
        (tool ? call("added") + call("done") : "") +
        event(`response.${ending.status}`, { response: { ...response, ...ending, usage } }),
      error: (body) =>
        body.includes("response.failed") ? event("response.failed", JSON.parse(body)) : errorEvent(body),
    };
  },
};

/** Codex tries a WebSocket first, and SSE if that is answered with 426. */
export function serveWebSockets({ server, answer }: Provider, accept: boolean, firstFrame?: object) {
  const sockets = new WebSocketServer({ noServer: true });
  server.on("upgrade", (request, socket, head) => {
    socket.on("error", () => undefined);
    if (!accept) return void socket.end("HTTP/1.1 426 Upgrade Required\r\nconnection: close\r\n\r\n");
    sockets.handleUpgrade(request, socket, head, (ws) =>
      ws.on("message", (body) => {
        if (firstFrame) ws.send(JSON.stringify(firstFrame));
        answer(request, body, outletOf(ws));
      }),
    );
  });
}

/** Each event is a frame, and so is an error that HTTP would give a status. */
function outletOf(ws) {
  let refusal: object | undefined;
  const write = (text = "") => {
    for (const [, frame] of text.matchAll(/^data: (.*)$/gm)) ws.send(frame);
  };
  const outlet = {
    writeHead(status_code: number, headers: object) {
      if (status_code !== 200) refusal = { type: "error", status_code, headers };
      return outlet;
    },
    write,
    end: (text?: string) =>
      refusal ? ws.send(JSON.stringify({ ...refusal, error: JSON.parse(text).error })) : write(text),
    destroy: () => ws.terminate(),
    on: (name: string, listener) => ws.on(name, listener),
  };
  return outlet;
}
