// Every provider of a lab, as one scripted server on loopback. It is also the hosts' proxy, and refuses all they ask.
import { once } from "node:events";
import { createServer, type IncomingMessage, type Server, type ServerResponse } from "node:http";
import type { AddressInfo } from "node:net";
import { buffer as readBody } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { attempt, isObject } from "../../shared/state/read.ts";
import { type Answer, COMPLETIONS, type Wire } from "./wire.ts";

const KEEP_ALIVE_MS = 100;
/** What omp asks a model, to learn its thinking controls. */
const PROBE = "What is 17 times 23?";

export interface Reply {
  /** A list is streamed a piece at a time, `gapMs` apart. */
  text?: string | string[];
  gapMs?: number;
  delayMs?: number;
  tool?: Answer["tool"];
  inputTokens?: number;
  thinking?: string;
  stopReason?: string;
  servedBy?: string;
  /** A whole JSON response, for a service that does not stream. */
  json?: object;
  /** An error. With 200, `body` is an error frame inside the stream. */
  status?: number;
  headers?: Record<string, string>;
  body?: unknown;
  /** After any text and half of any tool call: cut the connection, end the stream, or send only keep-alives. */
  end?: "drop" | "cut" | "stall";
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
  /** omp's thinking probes, which are not among the `requests`. */
  probes: Received[];
  /** What the hosts tried to reach outside the lab. */
  refused: string[];
  /** Replaces a model's script. A model with none answers. */
  script(model: string, script: Script): void;
  /** Replaces a model's script for probes. With none, they fail if its script is one error, and are answered otherwise. */
  scriptProbes(model: string, script: Script): void;
  /** For a transport other than plain HTTP. */
  server: Server;
  answer(request: IncomingMessage, body: Buffer, outlet: Outlet): Promise<void>;
  close(): void;
}

export type Outlet = Pick<ServerResponse, "writeHead" | "write" | "end" | "destroy" | "on">;

async function play(reply: Reply, wire: Wire, id: string, response: Outlet): Promise<void> {
  if (reply.delayMs) await sleep(reply.delayMs, undefined, { ref: false });
  if (reply.json)
    return void response.writeHead(200, { "content-type": "application/json" }).end(JSON.stringify(reply.json));
  const body = typeof reply.body === "string" ? reply.body : JSON.stringify(reply.body ?? "");
  if (reply.status && reply.status !== 200) {
    const type = typeof reply.body === "string" ? "text/plain" : "application/json";
    return void response.writeHead(reply.status, { "content-type": type, ...reply.headers }).end(body);
  }
  if (reply.end === "drop" && !reply.text && !reply.tool) return void response.destroy();
  const { servedBy = id, tool, thinking, inputTokens = 100, stopReason } = reply;
  const frames = wire.frames({ model: servedBy, tool, thinking, inputTokens, stopReason });
  response.writeHead(200, { "content-type": wire.contentType ?? "text/event-stream", ...reply.headers });
  if (reply.status && !reply.text) return void response.end(frames.error(body));
  const pieces = [reply.text ?? []].flat();
  response.write(frames.open());
  for (const piece of pieces) {
    response.write(frames.text(piece));
    if (reply.gapMs) await sleep(reply.gapMs);
  }
  if (reply.status) return void response.end(frames.error(body));
  if (reply.end && tool) response.write(frames.halfCall());
  if (!reply.end) return void response.end(frames.close(pieces.join("")));
  if (reply.end === "cut") return void response.end();
  const timer = setInterval(
    () => (reply.end === "drop" ? response.destroy() : (wire.contentType ?? response.write(": keep-alive\n\n"))),
    KEEP_ALIVE_MS,
  ).unref();
  response.on("close", () => clearInterval(timer));
}

interface Playing {
  script: Script;
  count: number;
}

function nextReply(playing: Playing, request: Received): Reply | Promise<Reply> {
  const { script } = playing;
  const count = playing.count++;
  if (typeof script === "function") return script(request, count);
  return Array.isArray(script) ? (script[Math.min(count, script.length - 1)] ?? {}) : script;
}

export async function startProvider(wires: Wire[]): Promise<Provider> {
  const requests: Received[] = [];
  const probes: Received[] = [];
  const refused: string[] = [];
  const scripts = new Map<string, Playing>();
  const probeScripts = new Map<string, Playing>();

  function replyTo(request: Received): Reply | Promise<Reply> {
    requests.push(request);
    const playing = scripts.get(request.model);
    return playing ? nextReply(playing, request) : { text: `answer from ${request.model}` };
  }

  function replyToProbe(probe: Received): Reply | Promise<Reply> {
    probes.push(probe);
    const playing = probeScripts.get(probe.model);
    if (playing) return nextReply(playing, probe);
    const script = scripts.get(probe.model)?.script;
    return script && "status" in script ? script : { text: "391", thinking: "17 times 23 is 391." };
  }

  async function answer(request: IncomingMessage, bytes: Buffer, response: Outlet): Promise<void> {
    const { url = "", headers } = request;
    const wire = wires.find(({ path }) => path.test(url)) ?? COMPLETIONS;
    const raw = String(wire.decode?.(bytes, headers) ?? bytes);
    const body: unknown = attempt(() => JSON.parse(raw));
    if (!url.startsWith("/") || !isObject(body)) {
      refused.push(url);
      return void response.writeHead(403).end("refused by the lab");
    }
    const id = wire.modelIn?.(url) ?? String(body.model);
    const received = {
      model: `${decodeURIComponent(url.split("/")[1] ?? "")}/${id}`,
      body,
      raw,
      headers,
      at: performance.now(),
    };
    await play(await (raw.includes(PROBE) ? replyToProbe(received) : replyTo(received)), wire, id, response);
  }

  const server = createServer((request, response) => {
    readBody(request)
      .then((body) => answer(request, body, response))
      .catch(() => response.destroy());
  });
  server.on("connect", ({ url = "" }, socket) => {
    refused.push(url);
    socket.on("error", () => undefined).end("HTTP/1.1 403 Refused by the lab\r\n\r\n");
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    port: (server.address() as AddressInfo).port,
    requests,
    probes,
    refused,
    server,
    answer,
    script: (model, script) => scripts.set(model, { script, count: 0 }),
    scriptProbes: (model, script) => probeScripts.set(model, { script, count: 0 }),
    close: () => server.close().closeAllConnections(),
  };
}
