// A client for both hosts' rpc mode.
import { createInterface } from "node:readline";
import type { Running } from "./lab.ts";
import { until } from "./until.ts";

export interface RpcEvent {
  type: string;
  id?: string;
  method?: string;
  message?: string;
}

export interface Rpc {
  events: RpcEvent[];
  /** Gives the host's response. */
  send(type: string, fields?: object, timeoutMs?: number): Promise<RpcEvent>;
  /** Runs a slash command, and gives the first notice from then on that starts with `start`. */
  slash(command: string, start?: string): Promise<string>;
  /** What has happened lately, for an error message. */
  story(): string;
}

export function connectRpc({ child, output }: Running): Rpc {
  const events: RpcEvent[] = [];
  createInterface({ input: child.stdout }).on("line", (line) => line.startsWith("{") && events.push(JSON.parse(line)));
  const story = (): string => `${events.map(({ type }) => type).slice(-30)}\n${output.stderr}`;
  let sent = 0;

  function send(type: string, fields: object = {}, timeoutMs = 100_000): Promise<RpcEvent> {
    const id = `r${++sent}`;
    child.stdin.write(`${JSON.stringify({ id, type, ...fields })}\n`);
    const response = (): RpcEvent | undefined => {
      const found = events.find((event) => event.type === "response" && event.id === id);
      if (!found && child.stdout.closed) throw new Error(`the host has exited: ${output.stderr}`);
      return found;
    };
    return until(response, story, timeoutMs);
  }

  async function slash(command: string, start = ""): Promise<string> {
    const from = events.length;
    await send("prompt", { message: command });
    const isAnswer = ({ method, message = "" }: RpcEvent): boolean => method === "notify" && message.startsWith(start);
    return (await until(() => events.slice(from).find(isAnswer), story)).message ?? "";
  }

  return { events, send, slash, story };
}
