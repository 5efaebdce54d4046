// Each internal of omp that we use, wrapped once. A version may lack any of them, and `lacks` says what is lost.
import type { AgentSession } from "@oh-my-pi/pi-coding-agent";
import { logsSwitches, SWITCHES_UNSEEN } from "../../session/branch.ts";
import { attempt } from "../../state/read.ts";
import type { Context, Lifecycle, OmpApi, OmpContext } from "../types.ts";
import { type Settings, settingsIn } from "./settings.ts";

export type StreamFn = AgentSession["agent"]["streamFn"];
export type Fetch = (input: string | URL | Request, init?: RequestInit) => Promise<Response>;

export interface Internals {
  /** Undefined before `session_start`, and where omp does not show it. */
  session(): AgentSession | undefined;
  /** The session, if its requests can be wrapped and sent again. */
  sender(): AgentSession | undefined;
  settings(): Promise<Settings | undefined>;
  /** The user's own configuration files, the highest layer first. */
  configuration(): unknown[];
  modelOfRole(role: string): string | undefined;
  /** Whether an extension's `setModel` is under way. */
  isExtensionSwitching(): boolean;
  persist: Lifecycle["persist"];
  tookValue: Lifecycle["tookValue"];
  lacks(ctx: Context): Promise<string[]>;
}

const LOST = {
  requests:
    "failover is left to omp's own chains. It is slow, shares no cooldowns and does not return between tool turns, and a provider that answers with another model is not noticed.",
  settings: "omp's chains and pins cannot be set from inside. Launch with `evenkeel run`, or pass `evenkeel overlay`.",
  summaries:
    "summaries do not fail over. Only an overlay keeps them in the class, and under one a text-only model may not compact.",
};

export function canHoldSummaries(session: AgentSession | undefined): session is AgentSession {
  return typeof session?.isCompacting === "boolean" && typeof session.modelRegistry?.resolver === "function";
}

export function internalsOf(omp: OmpApi): Internals {
  let session: AgentSession | undefined;
  let settings: Promise<Settings | undefined> | undefined;
  let switching = 0;
  // Every extension of a session shares one runtime.
  const { runtime } = omp as { runtime?: Pick<OmpApi, "setModel"> & { flagValues?: Map<string, unknown> } };
  const root = (): OmpApi["pi"]["settings"] | undefined => attempt(() => omp.pi.settings);

  omp.on("session_start", (_, ctx) => {
    const agents = attempt(() => omp.pi.AgentRegistry.global().list());
    session = agents?.find((agent) => agent.session?.sessionManager === ctx.sessionManager)?.session ?? undefined;
    // A subagent has settings of its own.
    const scope = session?.settings ?? (isSubagent(ctx) ? undefined : root());
    settings = settingsIn(scope);
    const setModel = runtime?.setModel;
    if (!runtime || !setModel) return;
    runtime.setModel = (model) => {
      switching++;
      return setModel(model).finally(() => switching--);
    };
  });

  function sender(): AgentSession | undefined {
    const parts = [session?.agent?.streamFn, session?.agent?.buildSideRequestContext, session?.setModelTemporary];
    return parts.every((part) => typeof part === "function") ? session : undefined;
  }

  return {
    session: () => session,
    sender,
    settings: async () => settings,
    configuration: () => attempt(() => [root()?.getProjectSettings(), root()?.getGlobalSettings()]) ?? [],
    modelOfRole: (role) => attempt(() => root()?.getModelRole(role)?.split(",")[0]),
    isExtensionSwitching: () => switching > 0,
    // omp would write nothing until the first reply, and a crash before that would lose the prompt.
    persist: () => void session?.sessionManager.ensureOnDisk?.().catch(() => undefined),
    tookValue(flag, word) {
      const value = runtime?.flagValues?.get(flag.slice(2));
      return value === undefined ? undefined : value === word;
    },
    lacks: async (ctx) => [
      ...(sender() ? [] : [LOST.requests]),
      ...((await settings) ? [] : [LOST.settings]),
      ...(canHoldSummaries(session) ? [] : [LOST.summaries]),
      ...(logsSwitches(ctx) ? [] : [SWITCHES_UNSEEN]),
    ],
  };
}

export function isSubagent(ctx: OmpContext & { agent?: { kind: string } }): boolean {
  if (ctx.agent) return ctx.agent.kind !== "main";
  return ctx.sessionManager.getEntries().some(({ type }) => type === "session_init");
}

/** A session's agent sends the live model's requests, and no others, through its `streamFn`. */
export function wrapRequests({ agent }: AgentSession, wrap: (send: StreamFn) => StreamFn): void {
  agent.streamFn = wrap(agent.streamFn);
}

/** The fetch that omp would use for a model. It has a TLS profile of its own for Anthropic, which must be kept. */
export async function nativeFetch(model: { provider: string; api: string }): Promise<Fetch | undefined> {
  if (model.provider !== "anthropic" || model.api !== "anthropic-messages") return fetch;
  const hostModule = "@oh-my-pi/pi-ai/providers/cowork-fetch";
  return (await import(hostModule).catch(() => undefined))?.coworkFetch;
}

/** Whether omp may have another account to turn to. A version that does not say counts as having one. */
export function hasSpareAccount({ modelRegistry }: OmpContext, provider: string): boolean {
  type Store = { getAll(): Record<string, unknown>; credentials?: { all(): Record<string, unknown> } };
  const store = modelRegistry.authStorage as unknown as Store;
  return attempt(() => [(store.credentials?.all() ?? store.getAll())[provider]].flat().length > 1) ?? true;
}

/** Over a WebSocket, omp shows its own request among the provider's frames. */
export function isOutbound({ event }: { event: string | null }): boolean {
  return event === "response.create";
}

const DIALOGS = ["select", "confirm", "input", "editor", "custom", "askDialog"];

/** omp has no event for a dialog. Its tools and every extension open them through this one object. */
export function watchDialogs({ ui, hasUI }: OmpContext, handler: (id: string, isOver: boolean) => void): void {
  const methods = ui as unknown as Record<string, ((...args: unknown[]) => Promise<unknown>) | undefined>;
  let opened = 0;
  for (const name of hasUI ? DIALOGS : []) {
    const open = Object.getOwnPropertyDescriptor(methods, name)?.value ?? Object.getPrototypeOf(methods)?.[name];
    if (typeof open !== "function") continue;
    methods[name] = async function (this: unknown, ...args) {
      const id = `${++opened}`;
      attempt(() => handler(id, false));
      try {
        return await open.apply(this, args);
      } finally {
        attempt(() => handler(id, true));
      }
    };
  }
}
