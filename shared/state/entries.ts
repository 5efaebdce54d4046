// The entries of a session file, as both hosts write them.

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
  /** Of a command that the user ran with `!`. */
  command?: string;
  /** Those that an omp prompt mentions with `@`. */
  files?: { path: string }[];
}

export interface Entry {
  type: string;
  id: string;
  parentId: string | null;
  message?: Message;
  summary?: string;
  /** Of a summary, or of a request on the side. */
  usage?: Message["usage"];
  customType?: string;
  data?: unknown;
  timestamp?: string;
  /** omp's `model_change`. */
  model?: string;
  role?: string;
  /** Pi's `model_change`. */
  provider?: string;
  modelId?: string;
}
