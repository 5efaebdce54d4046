// Every command, with its help. Each loads only when it is run, which keeps `status` quick.

export interface Command {
  usage: string;
  summary: string;
  details?: string;
  load(): Promise<{ default(args: string[]): number | Promise<number> }>;
}

export const COMMANDS: Record<string, Command> = {
  init: {
    usage: "init",
    summary: "Write a commented starter policy",
    details: "It goes to $EVENKEEL_POLICY, else $XDG_CONFIG_HOME/evenkeel/policy.yml. Nothing is ever overwritten.",
    load: () => import("./policy/init.ts"),
  },
  check: {
    usage: "check [--config OVERLAY]... [--host omp|pi] [--json]",
    summary: "Find the mistakes that the hosts accept in silence",
    details: "Asks each installed host for its models, and omp for its chains. Exits 1 if it finds anything.",
    load: () => import("./policy/check.ts"),
  },
  overlay: {
    usage: "overlay",
    summary: "Print the policy as an overlay for `omp --config`",
    load: () => import("./policy/print-overlay.ts"),
  },
  drill: {
    usage: "drill [--host omp|pi] [--config OVERLAY]... [--example] [--bare | --compare] [--json]",
    summary: "Rehearse an outage on the installed hosts, with scripted providers",
    details: `  --config   add one of your own omp overlays
  --example  use the example policy, even if you have one
  --bare     leave evenkeel out, to see what the host does alone
  --compare  show the first class both without and with evenkeel
Exits 1 if a model outside the class got a request, or an equal that should have answered did not.`,
    load: () => import("./lab/drill.ts"),
  },
  status: {
    usage: "status [TASK] [--recorded MODEL] [--check] [--watch] [--json | --format prometheus]",
    summary: "Show which model is answering, and why a run stopped",
    details: `  --recorded  measure drift from this model, not from the one asked for at launch
  --check     exit 1 if any task needs attention
  --watch     print again whenever something changes`,
    load: () => import("./status/status.ts"),
  },
  pick: {
    usage: "pick CLASS [--json]",
    summary: "Print the first member of a class that is ready",
    details: "Exits 1, with the earliest reset, if none is.",
    load: () => import("./fleet/pick.ts"),
  },
  cooldowns: {
    usage: "cooldowns [MODEL] [--clear] [--json]",
    summary: "List or clear the cooldowns that sessions share",
    load: () => import("./fleet/cooldowns.ts"),
  },
  run: {
    usage: "run TASK -- omp|pi [HOST ARGS]",
    summary: "Start a task's session, guarded and durable",
    details: "The host gets the terminal, and its exit code is passed on. Exits 3 if the task already has a session.",
    load: () => import("./sessions/run.ts"),
  },
  resume: {
    usage: "resume TASK [--print] [-- HOST ARGS]",
    summary: "Continue a task's exact conversation, or refuse and touch nothing",
    details: "  --print  show the command instead of running it",
    load: () => import("./sessions/resume.ts"),
  },
  adopt: {
    usage: "adopt TASK FILE [--model MODEL] [--json]",
    summary: "Choose the session file that a task resumes",
    details: "  --model  the model to resume on, if not the one that the session began on",
    load: () => import("./sessions/adopt.ts"),
  },
  retire: {
    usage: "retire TASK [--force] [--json]",
    summary: "Delete a task's sessions and records, once its work has landed",
    details: "  --force  even if its git tree cannot be shown to be clean and pushed; never while it is running",
    load: () => import("./sessions/retire.ts"),
  },
  panel: {
    usage: `panel start [--id ID] [--reduced] [--dry-run] [--detach] (QUESTION | --question-file FILE)
       evenkeel panel advance ID [--retry] [--rejudge] [--accept-unfinished MEMBER] [--detach]
       evenkeel panel status [ID]
       evenkeel panel cancel ID`,
    summary: "Put a question to two independent analysts and a blind judge",
    details: `  --reduced            one analyst and the judge, labelled as such
  --dry-run            print the lineup, and start nothing
  --detach             return at once; the panel carries on by itself
  --retry              run an analyst that left no finished report again
  --rejudge            run the judge again, on the same reports
  --accept-unfinished  go on with a report that was cut off
Each takes --json. Exits 0 if the panel is complete or waiting, and 4 if the analysts are one model.`,
    load: () => import("./panel/panel.ts"),
  },
};
