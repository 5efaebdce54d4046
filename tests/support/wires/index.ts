// The wires beyond chat completions, and the hosts' built-in providers that speak them.
import { ANTHROPIC } from "./anthropic.ts";
import { BEDROCK } from "./bedrock.ts";
import { CLOUD_CODE, GOOGLE } from "./google.ts";
import { RESPONSES } from "./responses.ts";

export const WIRES = [ANTHROPIC, RESPONSES, GOOGLE, CLOUD_CODE, BEDROCK];
export const APIS = ["openai-completions", "anthropic-messages", "openai-responses"];

export function codexKey(account: string, signature = "signed") {
  const part = (value: object) => Buffer.from(JSON.stringify(value)).toString("base64url");
  return `${part({ alg: "none" })}.${part({ "https://api.openai.com/auth": { chatgpt_account_id: account } })}.${signature}`;
}

export const BUILT_IN = {
  codex: { name: "openai-codex/gpt-5.6-sol", builtIn: { key: codexKey("one") } },
  anthropic: { name: "anthropic/claude-sonnet-5", builtIn: {} },
  google: { name: "google/gemini-2.5-pro", builtIn: { path: "/v1beta" } },
  bedrock: { name: "amazon-bedrock/anthropic.claude-sonnet-5", builtIn: {} },
  openrouter: { name: "openrouter/anthropic/claude-sonnet-4.5", builtIn: { path: "/api/v1" } },
};

export const BEDROCK_ENV = {
  AWS_BEDROCK_FORCE_HTTP1: "1",
  AWS_BEARER_TOKEN_BEDROCK: "lab-key",
  AWS_REGION: "us-east-1",
};
