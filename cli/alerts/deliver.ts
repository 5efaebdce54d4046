// Runs the alert command once.
import { spawn } from "node:child_process";
import { existsSync } from "node:fs";
import type { Alert } from "../../shared/state/alerts.ts";
import { expandHome } from "../../shared/state/paths.ts";
import { attempt } from "../../shared/state/read.ts";
import { UNSTORED_ALERTS } from "../../shared/task/raise.ts";
import { ERROR_CHARS, errorLine, messageOf } from "../../shared/text/text.ts";
import { alertEvent, alertMessage } from "./message.ts";

const DEADLINE_MS = 10_000;

/** Returns why it failed, if it did. The alerts have one event and one command. */
export function deliver(alerts: Alert[]): Promise<string | undefined> {
  const [{ command, folder }] = alerts as [Alert];
  const [program = "", ...args] = command;
  const env = { ...process.env, [UNSTORED_ALERTS]: undefined, EVENKEEL_EVENT: JSON.stringify(alertEvent(alerts)) };
  const cwd = folder && existsSync(folder) ? folder : "/";

  return new Promise((resolve) => {
    const child = spawn(expandHome(program), args, { env, cwd, detached: true, stdio: ["pipe", "ignore", "pipe"] });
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
    child.stdin.on("error", () => undefined).end(`${alertMessage(alerts)}\n`);
    child.on("error", (error) => finish(`could not be run: ${messageOf(error)}`));
    child.on("exit", (code, signal) =>
      setImmediate(() => finish(code === 0 ? undefined : `ended with ${code ?? signal}. ${complaint}`)),
    );
  });
}
