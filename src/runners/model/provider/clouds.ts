import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import type { AmazonBedrockProviderSettings } from "@ai-sdk/amazon-bedrock";
import { invalid } from "../../../core/error.ts";
import { isObject, tryParseJson } from "../../../core/json.ts";
import type { Environment } from "../../../read-settings.ts";
import { isClaude, type Provider } from "./provider.ts";

// The clouds' default credential chains end at the machine's metadata address. Here each source is named instead.

const RENEW_BEFORE_MS = 300_000;

/** A deployment's own URL, or a dated `api-version`, means Chat Completions. Anything else is the v1 Responses API. */
export const loadAzure: Provider["load"] = async (id, settings, _env, query) => {
  if (!settings.baseURL) {
    throw invalid("An azure model needs ERRAND_MODEL_BASE_URL, AZURE_OPENAI_ENDPOINT or AZURE_RESOURCE_NAME.");
  }
  const { createAzure } = await import("@ai-sdk/azure");
  const [baseURL = "", deployment] = settings.baseURL.split("/deployments/");
  const apiVersion = query.get("api-version") ?? "";
  if (deployment || (/^\d/.test(apiVersion) && baseURL.endsWith("/openai"))) {
    const version = apiVersion || "2024-10-21";
    return createAzure({ ...settings, baseURL, apiVersion: version, useDeploymentBasedUrls: true }).chat(
      deployment || id,
    );
  }
  return createAzure({ ...settings, baseURL: baseURL.replace(/\/openai$/, "/openai/v1") })(id);
};

export const loadBedrock: Provider["load"] = async (id, settings, env) => {
  const region = env.AWS_REGION || env.AWS_DEFAULT_REGION || (settings.baseURL && "us-east-1");
  if (!region) throw invalid("A bedrock model needs AWS_REGION.");
  const credentialProvider = settings.apiKey ? undefined : await awsCredentials(env, region);
  return (await import("@ai-sdk/amazon-bedrock")).createAmazonBedrock({ ...settings, region, credentialProvider })(id);
};

async function awsCredentials(
  env: Environment,
  region: string,
): Promise<AmazonBedrockProviderSettings["credentialProvider"]> {
  const { AWS_ACCESS_KEY_ID: accessKeyId, AWS_SECRET_ACCESS_KEY: secretAccessKey } = env;
  if (accessKeyId && secretAccessKey) {
    return async () => ({ accessKeyId, secretAccessKey, sessionToken: env.AWS_SESSION_TOKEN });
  }
  const folder = join(env.HOME || homedir(), ".aws");
  const filepath = env.AWS_SHARED_CREDENTIALS_FILE || join(folder, "credentials");
  const configFilepath = env.AWS_CONFIG_FILE || join(folder, "config");
  const { AWS_PROFILE: profile, AWS_WEB_IDENTITY_TOKEN_FILE: webIdentityTokenFile, AWS_ROLE_ARN: roleArn } = env;
  const usesToken = webIdentityTokenFile && !profile;
  if (!usesToken && ![filepath, configFilepath].some(existsSync)) {
    throw invalid(
      "A bedrock model needs credentials: set AWS_BEARER_TOKEN_BEDROCK, AWS_ACCESS_KEY_ID with " +
        "AWS_SECRET_ACCESS_KEY, AWS_PROFILE or AWS_WEB_IDENTITY_TOKEN_FILE.",
    );
  }
  const options = { profile, filepath, configFilepath, webIdentityTokenFile, roleArn, clientConfig: { region } };
  const read = usesToken
    ? (await import("@aws-sdk/credential-provider-web-identity")).fromTokenFile(options)
    : (await import("@aws-sdk/credential-provider-ini")).fromIni({ ...options, ignoreCache: true });
  let last: Awaited<ReturnType<typeof read>> | undefined;
  return async () => {
    if (!last?.expiration || last.expiration.getTime() - Date.now() < RENEW_BEFORE_MS) last = await read();
    return last;
  };
}

export const loadVertex: Provider["load"] = async (id, { apiKey, ...settings }, env) => {
  if (apiKey && !isClaude(id)) {
    return (await import("@ai-sdk/google-vertex")).createGoogleVertex({ ...settings, apiKey })(id);
  }
  if (apiKey && settings.baseURL) {
    const { createGoogleVertexAnthropic } = await import("@ai-sdk/google-vertex/anthropic");
    return createGoogleVertexAnthropic({ ...settings, generateAuthToken: async () => apiKey })(id);
  }
  const credentials = await googleCredentials(env);
  const project =
    env.GOOGLE_VERTEX_PROJECT || env.GOOGLE_CLOUD_PROJECT || credentials.project_id || credentials.quota_project_id;
  if (!project) throw invalid("A vertex model needs GOOGLE_VERTEX_PROJECT.");
  const location = env.GOOGLE_VERTEX_LOCATION || env.GOOGLE_CLOUD_LOCATION || "global";
  const options = { ...settings, project, location, googleAuthOptions: { credentials, projectId: project } };
  if (isClaude(id)) return (await import("@ai-sdk/google-vertex/anthropic")).createGoogleVertexAnthropic(options)(id);
  return (await import("@ai-sdk/google-vertex")).createGoogleVertex(options)(id);
};

async function googleCredentials(env: Environment): Promise<Record<string, string>> {
  const folder = env.CLOUDSDK_CONFIG || join(env.HOME || homedir(), ".config/gcloud");
  const path = env.GOOGLE_APPLICATION_CREDENTIALS || join(folder, "application_default_credentials.json");
  const credentials = existsSync(path) && tryParseJson(await Bun.file(path).text());
  if (isObject(credentials)) return credentials as Record<string, string>;
  throw invalid(
    `A vertex model needs credentials, and ${path} ${credentials === false ? "does not exist" : "is not JSON"}. ` +
      "Set GOOGLE_APPLICATION_CREDENTIALS, or for Gemini GOOGLE_VERTEX_API_KEY.",
  );
}
