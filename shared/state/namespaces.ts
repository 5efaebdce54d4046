// The Linux namespaces that a process runs in, by which a sandbox can be told. Their numbers hold for one boot.
import { readlinkSync } from "node:fs";
import { type Static, Type } from "sinclair-typebox";
import { bootId } from "./processes.ts";
import { attempt } from "./read.ts";

const KINDS = ["mnt", "pid", "net", "user", "ipc", "uts"];

export const Namespaces = Type.Object({ boot: Type.String({ pattern: "^\\w+$" }), ids: Type.String() });
export type Namespaces = Static<typeof Namespaces>;

/** Undefined where the system has none. */
export function ownNamespaces(): Namespaces | undefined {
  const boot = bootId();
  const ids = attempt(() => KINDS.map((kind) => readlinkSync(`/proc/self/ns/${kind}`)).join(" "));
  return boot && ids ? { boot, ids } : undefined;
}
