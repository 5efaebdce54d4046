// What is piped to a headless task. It is part of the first prompt, so it is stored before the host gets it.
import { launchPath } from "../../shared/state/paths.ts";
import { writeText } from "../../shared/state/write.ts";
import { writeLaunch } from "../../shared/task/launch.ts";
import { Refusal } from "../command.ts";
import type { Start } from "./launch.ts";

/** Far more than any model's window. */
const MOST_MEGABYTES = 64;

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
  writeLaunch(task, { ...launch, stdin: size > 0 ? "stored" : "none" });
  return size > 0;
}
