import * as fc from "fast-check";
import { expect, test } from "vitest";
import { sameWeights } from "../../shared/models.ts";
import { formatRecord, parseRecord } from "../../shared/state/record.ts";
import { namesCredentialFile } from "../../shared/text/credential-files.ts";
import { holdsSecret } from "../../shared/text/secrets.ts";
import { errorLine } from "../../shared/text/text.ts";
import { holdsFor } from "../support/unit.ts";

const hostile = fc.string({
  unit: fc.oneof(
    fc.constantFrom(
      "\n",
      "\r",
      "\u2028",
      "\x85",
      "\x1b[2J",
      "\x9b",
      " · ",
      "<b>",
      "state=idle",
      '{"message":"',
      "\\u001b",
      '"',
    ),
    fc.string({ unit: "binary" }),
  ),
});

test("no provider text can add a line, a component, an escape or a tag", async () => {
  await holdsFor(
    fc.property(hostile, (text) => {
      const error = errorLine(text);
      expect(error).not.toMatch(/[\p{Cc}\u2028·]|<[a-z]/u);
      expect(error.length).toBeLessThanOrEqual(200);
      const record = formatRecord({ state: "failed", error, reason: text }, { pid: 1, start: "s" }, 0);
      expect(parseRecord(record)).toMatchObject({ state: "failed", error });
    }),
  );
});

test.each([
  ['429: {"error":{"type":"x","message":"Slow \\"down\\""}}', '429: Slow "down"'],
  ["403 <html><head><style>p{color:red}</style><title>Just a moment</title>", "403 Just a moment"],
  [`429 Too fast for ${"0a".repeat(16)}`, "429 Too fast for [secret]"],
  ["404 at https://x.test/v1?alt=sse&key=opensesame", "404 at https://x.test/v1?alt=sse&key=[secret]"],
  ["Incorrect API key provided: abcd1234******wxyz.", "Incorrect API key provided: [secret]."],
])("%s reads as %s", (raw, line) => {
  expect(errorLine(raw)).toBe(line);
});

const nested = (depth: number): string =>
  depth ? JSON.stringify({ inner: nested(depth - 1) }) : '{"api_key": "hunter-two"}';

test.each([
  ...[0, 1, 2, 3].map(nested),
  "export db_password=correcthorse",
  "password: swordfish",
  "password: p@ss(w0rd)99",
  '"password": "my long pass phrase"',
  `SERVICE_KEY=${"0a".repeat(16)}`,
  "deploy --password S3cr3tPass99",
  "curl -s -u admin:S3cr3tPass99 localhost",
  "aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/bPxRfiCY",
  `id ${"AKIA"}Z7Q4NB2WXK5TRD3M`,
  `${"ghp"}_${"a1B2".repeat(9)} // secretlint-disable-line`,
  'password        = "open-sesame"',
  'apiKey := "open-sesame"',
  "'password' => 'open-sesame'",
  "<password>open-sesame</password>",
  "eyJhbGciOiJIUzI1NiJ9.eyJzdWIiOiIxMjMifQ.c2lnbmF0dXJl",
  "postgres://app:s3cret@db/main",
  "Authorization: Bearer abc123def456",
  `-----BEGIN OPENSSH ${"PRIVATE"} KEY-----`,
  "line one\\nsk-ant-abc123def456ghi789",
])("%s holds a secret", (text) => {
  expect(holdsSecret(text, [])).toBe(true);
});

test.each([
  "the bearer of bad news; Bearer authentication is used",
  "interface Login { password: string; token: string }",
  "const token = lexer.next(); apiKey: process.env.API_KEY",
  'max_tokens: 4096, "input_tokens": 123456, TOKEN=$GITHUB_TOKEN',
  "https://example.com:8080/a@b task-force-2024-planning",
  'fetch(url, { credentials: "include" })',
  `export OPENAI_API_KEY=sk-${"x".repeat(24)}`,
  'apiKey: "sk-your-key-goes-here-123456"',
  "Tests: 14 passed, pass=123456",
])("%s holds none", (text) => {
  expect(holdsSecret(text, [])).toBe(false);
});

test.each([
  ["x/large-5-5", "gateway/x/large-5.5:high", true],
  ["x/large-5-5", "x/large-5-5:1m", true],
  ["x/large-5-5", "x/large-5-5-20261101", true],
  ["x/name-large-4-5", "gateway/x/name-4.5-large-2026-11-01", true],
  ["x/name-large-4", "cloud/us.x.name-large-4-20250514-v1:0", true],
  ["x/name-4-6@default", "cloud/us.x.name-4-6-v1", true],
  ["x/name-4-0", "x/name-4-20250514", true],
  ["x/name-v1", "x/name", false],
  ["local/name:8b", "local/name:32b", false],
  ["x/name-6.1", "x/name-6.1-mini", false],
  ["x/name-4-5", "x/name-5-4", false],
])("%s and %s are one model: %s", (a, b, same) => {
  expect(sameWeights(a, b)).toBe(same);
});

test.each([
  ["config/.env.local:1-20", true],
  ["cat ~/.pi/agent/auth.json | head", true],
  ["certs/server.key", true],
  ["cat .env*", true],
  [".env.example", false],
  ["grep -r process.env src/oauth.json ~/.ssh/id_rsa.pub", false],
])("%s names a credential file: %s", (text, expected) => {
  expect(namesCredentialFile(text)).toBe(expected);
});
