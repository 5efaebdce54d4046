// Every provider of a lab, as one scripted server on loopback. It is also the hosts' proxy, and refuses all they ask.
import { once } from "node:events";
import { createServer, type IncomingMessage, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { text as readBody } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt, isRecord } from "../../shared/state/read.ts";
import { type Answer, framesFor } from "./wire.ts";

const KEEP_ALIVE_MS = 100;

export interface Reply {
  /** A list is streamed a piece at a time, `gapMs` apart. */
  text?: string | string[];
  gapMs?: number;
  delayMs?: number;
  tool?: Answer["tool"];
  inputTokens?: number;
  truncated?: boolean;
  servedBy?: string;
  /** A whole JSON response, for a service that does not stream. */
  json?: object;
  /** An error. With 200, `body` is an error frame inside the stream. */
  status?: number;
  headers?: Record<string, string>;
  body?: unknown;
  /** After any text or tool call: cut the connection, or send only keep-alives. */
  end?: "drop" | "stall";
}

export interface Received {
  /** provider/id */
  model: string;
  body: Record<string, unknown>;
  raw: string;
  headers: IncomingMessage["headers"];
  at: number;
}

/** A list is played in order, and its last reply repeats. */
export type Script = Reply | Reply[] | ((request: Received, count: number) => Reply | Promise<Reply>);

export interface Provider {
  port: number;
  requests: Received[];
  /** What the hosts tried to reach outside the lab. */
  refused: string[];
  /** Replaces a model's script. A model with none answers. */
  script(model: string, script: Script): void;
  close(): void;
}

async function play(reply: Reply, path: string, id: string, response: ServerResponse): Promise<void> {
  if (reply.delayMs) await sleep(reply.delayMs, undefined, { ref: false });
  if (reply.json)
    return void response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply.json));
  const body = typeof reply.body === "string" ? reply.body : JSON.stringify(reply.body ?? "");
  if (reply.status && reply.status !== 200) {
    const type = typeof reply.body === "string" ? "text/plain" : "application/json";
    return void response.writeHead(reply.status, { "content-type": type, ...reply.headers }).end(body);
  }
  if (reply.end === "drop" && !reply.text && !reply.tool) return void response.destroy();
  const { servedBy = id, tool, inputTokens = 100, truncated = false } = reply;
  const frames = framesFor(path, { model: servedBy, tool, inputTokens, truncated });
  response.writeHead(200, { "content-type": "text/event-stream", ...reply.headers });
  if (reply.status && !reply.text) return void response.end(frames.error(body));
  const pieces = [reply.text ?? []].flat();
  response.write(frames.open());
  for (const piece of pieces) {
    response.write(frames.text(piece));
    if (reply.gapMs) await sleep(reply.gapMs);
  }
  if (reply.status) return void response.end(frames.error(body));
  if (reply.end && tool) response.write(frames.call());
  if (!reply.end) return void response.end(frames.close(pieces.join("")));
  const timer = setInterval(
    () => (reply.end === "drop" ? response.destroy() : response.write(": keep-alive\n\n")),
    KEEP_ALIVE_MS,
  );
  response.on("close", () => clearInterval(timer));
}

export async function startProvider(): Promise<Provider> {
  const requests: Received[] = [];
  const refused: string[] = [];
  const scripts = new Map<string, { script: Script; count: number }>();

  function replyTo(request: Received): Reply | Promise<Reply> {
    const playing = scripts.get(request.model);
    if (!playing) return { text: `answer from ${request.model}` };
    const { script } = playing;
    const count = playing.count++;
    if (typeof script === "function") return script(request, count);
    return Array.isArray(script) ? (script[Math.min(count, script.length - 1)] ?? {}) : script;
  }

  async function serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { url = "" } = request;
    const raw = await readBody(request);
    const body: unknown = attempt(() => JSON.parse(raw));
    if (!url.startsWith("/") || !isRecord(body)) {
      refused.push(url);
      return void response.writeHead(403).end("refused by the lab");
    }
    const id = String(body.model);
    const received = {
      model: `${decodeURIComponent(url.split("/")[1] ?? "")}/${id}`,
      body,
      raw,
      headers: request.headers,
      at: performance.now(),
    };
    requests.push(received);
    await play(await replyTo(received), url, id, response);
  }

  const server = createServer((request, response) => void serve(request, response).catch(() => response.destroy()));
  server.on("connect", ({ url = "" }, socket) => {
    refused.push(url);
    socket.on("error", () => undefined).end("HTTP/1.1 403 Refused by the lab\r\n\r\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    requests,
    refused,
    script: (model, script) => scripts.set(model, { script, count: 0 }),
    close: () => server.close().closeAllConnections(),
  };
}
