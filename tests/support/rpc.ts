// A client for both hosts' rpc mode.
import { createInterface } from "node:readline";
import type { Running } from "../../cli/lab/lab.ts";
import { until } from "./until.ts";

export async function openRpc(host: string, running: Running) {
  const events = [];
  createInterface({ input: running.child.stdout }).on(
    "line",
    (line) => line.startsWith("{") && events.push(JSON.parse(line)),
  );
  const story = () => `${events.map(({ type }) => type).slice(-30)}\n${running.output.stderr}`;
  const isSettled = (event) =>
    host === "pi" ? event.type === "agent_settled" : event.type === "agent_end" && event.isTerminal !== false;
  const settled = (from = 0) => until(() => events.slice(from).some(isSettled), story, 60_000);
  let sent = 0;

  function send(type: string, fields = {}) {
    const id = `r${++sent}`;
    running.child.stdin.write(`${JSON.stringify({ id, type, ...fields })}\n`);
    return until(() => events.find((event) => event.type === "response" && event.id === id), story, 100_000);
  }

  await send("get_state");
  return {
    ...running,
    events,
    send,
    settled,
    notices: () =>
      events
        .filter(({ method }) => method === "notify")
        .map(({ message }) => message)
        .join("\n"),
    async prompt(message = "hello", fields = {}) {
      const from = events.length;
      const response = await send("prompt", { message, ...fields });
      if (!response.success) throw new Error(`the prompt failed: ${response.error}`);
      await settled(from);
      // omp tells its client before its extensions.
      if (host === "omp") await send("get_state");
    },
    /** Runs a slash command, and returns the notice that it shows. */
    async slash(message: string): Promise<string> {
      const from = events.length;
      await send("prompt", { message });
      return (await until(() => events.slice(from).find(({ method }) => method === "notify"), story)).message;
    },
    choose: (model: string) => send("set_model", { provider: model.split("/")[0], modelId: model.split("/")[1] }),
    close() {
      running.child.stdin.end();
      return running.finished;
    },
  };
}
