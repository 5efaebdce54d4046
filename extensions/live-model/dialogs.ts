// Whether a session is waiting for a person.
import type { Host } from "../../shared/hosts/host.ts";
import { attempt } from "../../shared/state/read.ts";
import type { TaskEvent } from "../../shared/task/events.ts";

/** omp opens some dialogs and answers them itself, as it does an approval under -p. */
const SELF_ANSWERED_MS = 100;

export function reportDialogs(host: Host, report: (event: TaskEvent) => void): void {
  let open = 0;
  let timer: NodeJS.Timeout | undefined;
  host.onActivity((_, { kind, isOver }) => {
    if (kind !== "dialog") return;
    open = Math.max(0, open + (isOver ? -1 : 1));
    clearTimeout(timer);
    if (open === 0) report({ type: "dialog", isOpen: false });
    else timer = setTimeout(() => attempt(() => report({ type: "dialog", isOpen: true })), SELF_ANSWERED_MS).unref();
  });
  host.onUnload(() => clearTimeout(timer));
}
