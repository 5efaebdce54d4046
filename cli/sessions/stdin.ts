// What is piped to a headless task. It is part of the first prompt, so it is stored before the host gets it.
import { isatty } from "node:tty";
import { isStdinPiped } from "../../shared/hosts/storable.ts";
import { launchPath } from "../../shared/state/paths.ts";
import type { Mode } from "../../shared/state/schema.ts";
import { writeText } from "../../shared/state/write.ts";
import { writeLaunch } from "../../shared/task/launch.ts";
import { isHeadless } from "../../shared/task/mode.ts";
import { Refusal } from "../command.ts";
import type { Start } from "./launch.ts";

/** Far more than any model's window. */
const MOST_MEGABYTES = 64;

/** `store`: read this process's own to its end first. `stored`: that of an earlier start. */
export type Stdin = "inherit" | "ignore" | "store" | "stored";

export function stdinFor(mode: Mode): Stdin {
  if (!isHeadless({ mode }) || isatty(0)) return "inherit";
  // `nohup` leaves a /dev/null that cannot be read.
  return isStdinPiped() ? "store" : "ignore";
}

/** Waits for the end of stdin, as both hosts would. Returns whether there was anything. */
export async function storeStdin({ task, launch }: Start): Promise<boolean> {
  const chunks: Buffer[] = [];
  let size = 0;
  for await (const chunk of process.stdin) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > MOST_MEGABYTES << 20)
      throw new Refusal(
        2,
        `more than ${MOST_MEGABYTES} MB was piped in. Put it in a file, and name that in the prompt.`,
      );
  }
  if (size > 0) writeText(launchPath(task, "stdin"), Buffer.concat(chunks), { durable: true });
  launch.stdin = size > 0 ? "stored" : "none";
  writeLaunch(task, launch);
  return size > 0;
}
