// Runs the alert command once.
import { spawn } from "node:child_process";
import { hostname } from "node:os";
import type { Alert } from "../../shared/state/alerts.ts";
import { expandHome } from "../../shared/state/paths.ts";
import { attempt } from "../../shared/state/read.ts";
import { ERROR_CHARS, errorLine, messageOf, oneLine } from "../../shared/text/text.ts";

const DEADLINE_MS = 10_000;
const MOST_NAMED = 10;

const WHAT: Record<string, (facts: Alert["facts"]) => string> = {
  failed: ({ error, until }) => `failed: ${error}${until ? `. It can go on after ${until}` : ""}`,
  blocked: () => "blocked: a dialog or a question is waiting for an answer",
  stalled: ({ activity }) => `stalled: no progress in ${activity}`,
  dead: () => "dead: the host was killed or crashed during a run",
  substituted: ({ model, recorded }) => `answered by ${model}, which nobody chose, in place of ${recorded}`,
  test: () => "a test of the alert command",
};

/** Returns why it failed, if it did. The alerts have one cause. */
export function deliver(
  [program = "", ...args]: string[],
  alerts: Pick<Alert, "task" | "event" | "at" | "facts">[],
): Promise<string | undefined> {
  const [{ task, event, at, facts }] = alerts as [Alert];
  const tasks = [...new Set(alerts.map((alert) => alert.task))];
  const more = tasks.length > MOST_NAMED ? ` and ${tasks.length - MOST_NAMED} more` : "";
  const message = oneLine(
    `evenkeel on ${hostname()}: ${tasks.slice(0, MOST_NAMED).join(", ")}${more}: ${WHAT[event]?.(facts) ?? event}`,
    1000,
  );
  const env = { ...process.env, EVENKEEL_EVENT: JSON.stringify({ event, task, tasks, at, ...facts, message }) };

  return new Promise((resolve) => {
    const child = spawn(expandHome(program), args, { env, detached: true, stdio: ["pipe", "ignore", "pipe"] });
    let complaint = "";
    const finish = (error: string | undefined): void => {
      clearTimeout(deadline);
      child.stderr.destroy();
      resolve(error && errorLine(`${program} ${error}`));
    };
    const deadline = setTimeout(() => {
      attempt(() => process.kill(-(child.pid ?? Number.NaN), "SIGKILL"));
      finish(`did not finish in ${DEADLINE_MS / 1000} s`);
    }, DEADLINE_MS);
    child.stderr.on("data", (chunk) => {
      complaint = (complaint + chunk).slice(0, ERROR_CHARS);
    });
    child.stdin.on("error", () => undefined).end(`${message}\n`);
    child.on("error", (error) => finish(`could not be run: ${messageOf(error)}`));
    child.on("exit", (code, signal) =>
      setImmediate(() => finish(code === 0 ? undefined : `ended with ${code ?? signal}. ${complaint}`)),
    );
  });
}
