// What omp and Pi have in common, as the extensions see it.
import type * as Pi from "@earendil-works/pi-coding-agent";
import type * as Omp from "@oh-my-pi/pi-coding-agent";

export type PiApi = Pi.ExtensionAPI;
export type PiContext = Pi.ExtensionContext;
export type OmpApi = Omp.ExtensionAPI;
export type OmpContext = Omp.ExtensionContext;
export type Api = PiApi | OmpApi;
export type Context = PiContext | OmpContext;
export type HostName = "omp" | "pi";

export interface Block {
  type: string;
  text?: string;
  id?: string;
  name?: string;
  arguments?: Record<string, unknown>;
}

export interface Message {
  role: string;
  content?: string | Block[];
  provider?: string;
  model?: string;
  stopReason?: string;
  errorMessage?: string;
  usage?: { totalTokens: number; cost: { total: number } };
  toolName?: string;
  toolCallId?: string;
  isError?: boolean;
}

export interface Entry {
  type: string;
  id: string;
  parentId: string | null;
  message?: Message;
  summary?: string;
  customType?: string;
  data?: unknown;
  /** omp's `model_change`: the new model, and `fallback` if the user did not choose it. */
  model?: string;
  role?: string;
  resolvedModelIsFallback?: boolean;
  /** Pi's `model_change`. */
  provider?: string;
  modelId?: string;
}

export interface Compaction {
  compactionEntry: { summary: string; tokensBefore: number; tokensAfter?: number; method?: string };
  fromExtension: boolean;
}

export type Handler<Detail = void> = (ctx: Context, detail: Detail) => void;

/** The life of the user's own session. omp's subagents, which load every extension again, are left out. */
export interface Lifecycle {
  /** A session started, or replaced the one before. */
  onSession(handler: Handler): void;
  /** A run started; a retry may start one too. */
  onRun(handler: Handler): void;
  /** The live model is about to be asked. */
  onRequest(handler: Handler): void;
  onReply(handler: Handler<Message>): void;
  /** A response named the model that is serving it. */
  onServedBy(handler: Handler<string>): void;
  /** The run is over, retries included. */
  onSettled(handler: Handler): void;
  /** After `onSettled`, at the first moment when the host would call itself idle. */
  onIdle(handler: Handler): void;
  onCompacted(handler: Handler<Compaction>): void;
  /** The host is exiting. */
  onExit(handler: Handler): void;
  /** Blocks each tool call for which `objection` gives a reason, in subagents too. */
  vetoTools(
    objection: (ctx: Context, call: { tool: string; input: Record<string, unknown> }) => string | undefined,
  ): void;
  offerSkills(folder: string): void;
  /** The model that the session belongs on, as it starts. */
  primary(ctx: Context): string | undefined;
}

export type Host = Lifecycle & ({ name: "omp"; api: OmpApi } | { name: "pi"; api: PiApi });
