// A session over rpc, as the tests drive it.
import type { Running } from "../../cli/lab/lab.ts";
import { connectRpc } from "../../cli/lab/rpc.ts";
import { until } from "./until.ts";

export async function openRpc(host: string, running: Running) {
  const { events, send, slash, story } = connectRpc(running);
  const isSettled = (event) =>
    host === "pi" ? event.type === "agent_settled" : event.type === "agent_end" && event.isTerminal !== false;
  const settled = (from = 0) => until(() => events.slice(from).some(isSettled), story, 60_000);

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
    slash,
    choose: (model: string) => send("set_model", { provider: model.split("/")[0], modelId: model.split("/")[1] }),
    close() {
      running.child.stdin.end();
      return running.finished;
    },
  };
}
