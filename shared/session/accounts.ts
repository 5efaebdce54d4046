// Which account a session has with each provider, as a short fingerprint of its key.
import { findModel } from "../hosts/branch.ts";
import type { Context } from "../hosts/types.ts";
import { providerOf } from "../models.ts";
import { processState } from "../process-state.ts";
import { attempt, isObject } from "../state/read.ts";
import { keyFor } from "./errors.ts";

const FINGERPRINT_CHARS = 8;
/** Asking may run a command or refresh a login. */
const REMEMBERED_MS = 60_000;

const known = processState("accounts", () => new Map<string, { account: string; isUnsteady: boolean; at: number }>());

/** A login's token changes at each refresh, so one that names its account is known by that. */
function identityIn(key: string): string {
  const claims: unknown = attempt(() => JSON.parse(Buffer.from(key.split(".")[1] ?? "", "base64url").toString()));
  if (!isObject(claims)) return key;
  const openai = claims["https://api.openai.com/auth"];
  return `${claims.sub} ${isObject(openai) && openai.chatgpt_account_id}`;
}

export function accountFor(model: string): string | undefined {
  return known.get(providerOf(model))?.account;
}

/** A login whose token does not name its account gets a new fingerprint at each refresh. */
export function hasUnsteadyAccount(model: string): boolean {
  return known.get(providerOf(model))?.isUnsteady === true;
}

export async function learnAccount(ctx: Context, model: string, { fresh = false } = {}): Promise<void> {
  const provider = providerOf(model);
  if (!fresh && performance.now() - (known.get(provider)?.at ?? Number.NEGATIVE_INFINITY) < REMEMBERED_MS) return;
  const found = findModel(ctx, model);
  const key = await keyFor(ctx, found?.provider ?? provider);
  // For AWS's own credentials, the hosts have only a placeholder.
  const { AWS_PROFILE, AWS_ACCESS_KEY_ID } = process.env;
  const identity = key && !key.startsWith("<") ? identityIn(key) : `${AWS_PROFILE} ${AWS_ACCESS_KEY_ID}`;
  const digest = process
    .getBuiltinModule("node:crypto")
    .createHash("sha256")
    .update(`${provider} ${identity}`)
    .digest("hex");
  const isUnsteady = identity === key && found !== undefined && ctx.modelRegistry.isUsingOAuth(found as never);
  known.set(provider, { account: digest.slice(0, FINGERPRINT_CHARS), isUnsteady, at: performance.now() });
}
