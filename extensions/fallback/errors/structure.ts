// What a failure's structure says: its stop reason, its codes and its status.
import type { Kind } from "./kinds.ts";

/** The reasons with which a reply ends, in lower case, as both hosts keep them. */
const STOP_REASONS: [Kind, string[]][] = [
  // Anthropic, OpenAI, Bedrock
  [
    "content_policy",
    ["refusal", "sensitive", "content_filter", "incomplete.content_filter", "content_filtered", "guardrail_intervened"],
  ],
  // Google
  [
    "content_policy",
    ["safety", "blocklist", "prohibited_content", "spii", "recitation", "image_safety", "image_prohibited_content"],
  ],
  // Anthropic, Bedrock, z.ai
  ["context_overflow", ["model_context_window_exceeded"]],
];

/** Codes that mean one thing only. Broad ones, such as `invalid_request_error`, are left to the words. */
const CODES: [Kind, string[]][] = [
  // OpenAI, Anthropic, llama.cpp, Copilot, z.ai
  [
    "context_overflow",
    [
      "context_length_exceeded",
      "request_too_large",
      "exceed_context_size_error",
      "model_max_prompt_tokens_exceeded",
      "1261",
    ],
  ],
  // Azure, OpenAI, Codex, Qwen, z.ai
  [
    "content_policy",
    [
      "content_filter",
      "content_policy_violation",
      "responsibleaipolicyviolation",
      "cyber_policy",
      "data_inspection_failed",
      "datainspectionfailed",
      "1301",
    ],
  ],
  // Codex, Copilot, CLIProxyAPI, z.ai
  ["quota", ["usage_limit_reached", "quota_exceeded", "model_cooldown", "1308", "1310"]],
  // Anthropic, OpenAI, Codex, Gemini, LiteLLM, Qwen, z.ai
  [
    "billing",
    [
      "billing_error",
      "billing_not_active",
      "billing_hard_limit_reached",
      "usage_not_included",
      "insufficient_g1_credits_balance",
      "budget_exceeded",
      "arrearage",
      "1113",
    ],
  ],
  // Anthropic, Codex, Gemini
  ["overloaded", ["overloaded_error", "server_is_overloaded", "slow_down", "model_capacity_exhausted"]],
  // OpenAI, Gemini, OAuth
  ["auth", ["invalid_api_key", "account_deactivated", "api_key_invalid", "invalid_grant", "token_expired"]],
  // OpenAI, Groq, Copilot, Azure
  ["model_missing", ["model_not_found", "model_decommissioned", "model_not_supported", "deploymentnotfound"]],
];

/** The status that a broad code goes with, for an error that comes inside a stream. */
const IMPLIED_STATUS: [number, RegExp][] = [
  [429, /^(rate_limit(ed|_error|_exceeded)?|resource_exhausted|throttling ?(exception|error))$/],
  [401, /^(authentication_error|unauthenticated)$/],
  [403, /^(permission_(error|denied)|accessdeniedexception)$/],
  [404, /^(not_found(_error)?|resourcenotfoundexception)$/],
  [503, /^(unavailable|service[ _]?unavailable(_error|exception)?)$/],
  [500, /^((api|server)_error|internal( ?server ?(error|exception))?|model ?stream ?error(exception)?)$/],
  [400, /^(invalid_(request_error|argument)|validation ?(exception|error))$/],
];

const BY_STATUS: Record<number, Kind> = {
  401: "auth",
  402: "billing",
  403: "auth",
  404: "model_missing",
  407: "network",
  408: "network",
  410: "model_missing",
  413: "context_overflow",
  424: "server",
  429: "rate_limit",
  498: "overloaded",
  499: "network",
  503: "overloaded",
  529: "overloaded",
};

/** Only where a status can stand: digits inside counts and ids are not statuses. */
const STATUS_PLACES = [
  /^(?:[\w -]{0,40}(?:error|http)[ :(]{1,3}|<)?([45]\d\d)(?=[:) >]|$)/i,
  /"(?:code|status|status_?code)\\?": ?"?([45]\d\d)(?![\d.])/i,
  /\b(?:http|status(?: code)?):? ([45]\d\d)\b(?![\d.,]\d)/i,
];

function lookUp(table: [Kind, string[]][], values: string[]): Kind | undefined {
  return table.find(([, known]) => values.some((value) => known.includes(value)))?.[0];
}

export function kindInStructure(stopReason: string | undefined, codes: string[]): Kind | undefined {
  return lookUp(STOP_REASONS, [stopReason?.toLowerCase() ?? ""]) ?? lookUp(CODES, codes);
}

export function statusOf(given: number | undefined, text: string, codes: string[]): number | undefined {
  const implied = (values: string[]): number | undefined =>
    IMPLIED_STATUS.find(([, code]) => values.some((value) => code.test(value)))?.[0];
  // Bedrock names its exception first, and omp gives every one inside a stream the status 400.
  const named = implied([/^[\w ]{1,40}(?=:)/.exec(text)?.[0].toLowerCase() ?? ""]);
  if (given && given >= 400) return given === 400 ? (named ?? given) : given;
  const written = STATUS_PLACES.map((place) => place.exec(text)?.[1]).find(Boolean);
  return written ? Number(written) : (named ?? implied(codes));
}

export function kindOfStatus(status: number | undefined): Kind {
  // With no status, the provider accepted the request and failed while answering.
  if (status === undefined) return "server";
  return BY_STATUS[status] ?? (status >= 500 ? "server" : "bad_request");
}
