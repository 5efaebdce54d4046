// Runs a host as if the user had started it: the terminal, the signals and the exit code are its own.
import { once } from "node:events";
import { constants, tmpdir } from "node:os";
import { isatty } from "node:tty";
import { quote } from "shlex";
import { SESSION_FLAGS } from "../../shared/hosts/kept-options.ts";
import { optionWords } from "../../shared/hosts/launch-line.ts";
import { PROFILES } from "../../shared/hosts/profiles.ts";
import type { Lock } from "../../shared/state/lock.ts";
import { isWithin, recordPath, statePath } from "../../shared/state/paths.ts";
import { attempt, realPath } from "../../shared/state/read.ts";
import { amendRecord, readRecord } from "../../shared/state/record.ts";
import { timestamp } from "../../shared/text/text.ts";
import { noticeIncidents } from "../alerts/notice.ts";
import { Refusal, say } from "../command.ts";
import { packagePath } from "../installed.ts";
import { readTasks } from "../status/tasks.ts";
import { type Invocation, type Launch, startHost } from "./launch.ts";

const LOOK_MS = 30_000;
const TYPED_SIGNALS = ["SIGINT", "SIGQUIT"] as const;
const SENT_SIGNALS = ["SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2"] as const;

/** Splits at the first `--`, into evenkeel's arguments and the host's. */
export function splitArgs(args: string[]): [string[], string[]] {
  const at = args.includes("--") ? args.indexOf("--") : args.length;
  const forHost = args.slice(at + 1);
  const words = optionWords(forHost);
  const clash = words.find((word) => SESSION_FLAGS.includes(word));
  if (clash)
    throw new Refusal(
      2,
      `leave ${clash} out: evenkeel chooses the session. To use a file of your own, run \`evenkeel adopt\`.`,
    );
  if (words.some((word, index) => word === "--model" && !words[index + 1]?.trim())) {
    throw new Refusal(
      2,
      "--model is empty, so the host would use its default. If it came from `evenkeel pick`, check that command's exit code.",
    );
  }
  return [args.slice(0, at), forHost];
}

export function warnIfTemporary(path: string, advice: string): void {
  const root = [tmpdir(), "/tmp", "/var/tmp", "/dev/shm"].find((folder) => isWithin(realPath(folder), realPath(path)));
  if (root) say(`warning: ${path} lies under the temp folder ${root}, where sessions get deleted. ${advice}`);
}

/**
 * A host that rejects its launch line writes no record. One with no key for its model shuts down in good order, and one
 * on a full disk cannot say that it failed.
 */
function recordExit({ task, recordFile }: Launch, code: number): void {
  const file = recordFile ?? recordPath(task);
  const state = readRecord(file)?.state;
  const hasFailed = state ? (state === "ended" || state === "idle") && (code === 1 || code === 2) : code !== 0;
  // What stops a host just after a reboot often passes, so `resume --all` keeps its other tries.
  const until = process.env.EVENKEEL_BY_TIMER === task ? timestamp(Date.now()) : undefined;
  if (hasFailed) amendRecord(file, { state: "failed", error: `the host exited with ${code}; see its output`, until });
  else if (!state) amendRecord(file, { state: "ended" });
}

export async function runInForeground(
  invocation: Invocation,
  lock: Lock,
  stdin: "inherit" | "ignore" = "inherit",
): Promise<number> {
  warnIfTemporary(statePath(), "Set EVENKEEL_HOME to a lasting place.");
  if (!invocation.launch.policy.file)
    say("there is no policy, so nothing holds this session to a class; `evenkeel init` writes one");
  const advice = PROFILES[invocation.launch.host].advice?.(invocation.launch.args);
  if (advice) say(`${advice}. Run \`${invocation.launch.host} install ${quote(packagePath(""))}\`.`);
  // A terminal sends its keys to the host too, and a second SIGINT would force it to quit.
  const forwarded: readonly string[] = isatty(0) ? SENT_SIGNALS : [...SENT_SIGNALS, ...TYPED_SIGNALS];
  for (const signal of [...SENT_SIGNALS, ...TYPED_SIGNALS])
    process.on(signal, () => forwarded.includes(signal) && child.kill(signal));
  const child = startHost(invocation, lock, { stdio: [stdin, "inherit", "inherit"] });
  // A host that is frozen or killed cannot say so.
  const { task, recordFile, policy } = invocation.launch;
  const look = (): Promise<void> => noticeIncidents(readTasks({ task, recordFile })).catch(() => undefined);
  setInterval(look, Math.min(policy.alerts.quiet_seconds * 500 || LOOK_MS, LOOK_MS)).unref();
  const [code, signal] = (await once(child, "exit")) as [number, NodeJS.Signals | null];
  if (!signal && code < 128) attempt(() => recordExit(invocation.launch, code));
  await look();
  if (!signal) return code;
  process.removeAllListeners(signal).kill(process.pid, signal);
  return 128 + constants.signals[signal];
}
