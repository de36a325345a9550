import type { App } from "../app.ts";
import { parseAddress } from "../read-settings.ts";
import { Webhooks } from "../tasks/push/webhooks.ts";
import { startRetention } from "../tasks/retention.ts";
import { createA2a, type DirectCallRule, type Skill } from "./a2a/index.ts";
import { webhookNotifications } from "./a2a/notifications.ts";
import { Authenticator, type TokenValidator } from "./http/auth.ts";
import { listen, readTls } from "./http/listener.ts";
import { StreamLimit } from "./http/stream-limit.ts";
import { type AuthDeps, type Handler, withAuth } from "./http/with-auth.ts";
import { ADAPTER_NAMES, type AdapterName, adapterPortRoutes, mainPortRoutes, type PortDeps } from "./routes.ts";
import { statusNotifications, WEBHOOK_VERSION } from "./task-api/events.ts";

/** How long replies that are on their way get, once the work has stopped. */
const DRAIN_MS = 500;

export interface ServerOptions {
  tokenValidator?: TokenValidator;
  directCall?: DirectCallRule;
  mainSkill?: Skill;
  ownRunner?: boolean;
}

export type Urls = { http: string } & Partial<Record<AdapterName | "grpc", string>>;

/** Each webhook is sent what the API that registered it promises. */
function createWebhooks(app: App): Webhooks {
  const { service, settings, queue, store } = app;
  const forA2a = webhookNotifications(service, settings.a2aInlineMaxBytes);
  const forTaskApi = statusNotifications(service);
  return new Webhooks({
    ...app,
    records: store.records,
    exclusively: queue.exclusively.bind(queue),
    deliveries: (task, webhook, ...rest) =>
      (webhook.version === WEBHOOK_VERSION ? forTaskApi : forA2a)(task, webhook, ...rest),
  });
}

/** The APIs of an app, and the ports that they listen on. It disposes of the app when it stops. */
export class Server {
  readonly fetch: Handler;
  readonly #deps: PortDeps;
  readonly #auth: AuthDeps;
  readonly #listeners: Bun.Server<undefined>[] = [];
  #started?: Promise<() => void>;
  #stopped?: Promise<void>;

  static async create(app: App, options: ServerOptions = {}): Promise<Server> {
    try {
      const auth = new Authenticator(app.settings, options.tokenValidator);
      const webhooks = createWebhooks(app);
      const a2a = await createA2a({ ...app, ...options, webhooks, bearer: auth.needsBearer });
      return new Server(app, { a2a, webhooks }, auth, options);
    } catch (error) {
      await app[Symbol.asyncDispose]();
      throw error;
    }
  }

  private constructor(
    private readonly app: App,
    apis: Pick<PortDeps, "a2a" | "webhooks">,
    auth: Authenticator,
    { ownRunner }: ServerOptions,
  ) {
    const { service, settings, log, health } = app;
    const streams = new StreamLimit(settings.maxStreamsPerCaller);
    const metrics: PortDeps["metrics"] = async () => [
      ...(await health.metrics()),
      { name: "errand_streams", help: "Event streams held open.", value: streams.open },
    ];
    this.#deps = { service, settings, log, ...apis, health, metrics, ownRunner, remotes: () => app.remotes.status() };
    this.#auth = {
      auth,
      streams,
      log,
      oauth: Boolean(settings.jwtIssuer),
      publicUrl: settings.a2aPublicUrl?.replace(/\/+$/, ""),
    };
    this.fetch = withAuth(mainPortRoutes(this.#deps).fetch, this.#auth);
  }

  /** Opens every port that the settings name, and then starts the work, so that egress knows our own ports first. */
  async listen(httpAddr = this.app.settings.httpAddr): Promise<Urls> {
    const { settings, egress } = this.app;
    const tls = readTls(settings);
    const open = (address: string, handler: Handler): string => {
      const listener = listen(address, handler, tls);
      this.#listeners.push(listener);
      egress.addOwnPort(listener.port as number);
      return listener.url.origin;
    };
    const urls: Urls = { http: open(httpAddr, this.fetch) };
    const separate = { ...this.#auth, separatePort: true };
    for (const name of ADAPTER_NAMES) {
      const address = settings[`${name}Addr`];
      if (address) urls[name] = open(address, withAuth(adapterPortRoutes(name, this.#deps).fetch, separate));
    }
    const grpc = parseAddress(settings.grpcAddr ?? "");
    if (grpc) {
      const port = await this.#deps.a2a.serveGrpc({ ...grpc, ...this.#auth, tls, httpUrl: urls.a2a ?? urls.http });
      egress.addOwnPort(port);
      urls.grpc = `${grpc.hostname}:${port}`;
    }
    await this.start();
    return urls;
  }

  /** Takes up what the last server left: tasks, webhook deliveries and retention. */
  async start(): Promise<void> {
    const { webhooks } = this.#deps;
    this.#started ??= (async () => {
      await this.app.queue.start(() => webhooks.resume());
      return startRetention(this.app, (id) => webhooks.drop(id));
    })();
    await this.#started;
  }

  /** Refuses new work at once. The ports stay open through the grace period, so that callers get their results. */
  stop(): Promise<void> {
    this.#stopped ??= this.#stop();
    return this.#stopped;
  }

  async #stop(): Promise<void> {
    await using app = this.app;
    const stopRetention = await this.#started?.catch(() => undefined);
    stopRetention?.();
    await app.queue.stop(app.settings.shutdownGraceSecs * 1000);
    const deadline = Date.now() + DRAIN_MS;
    while (this.#listeners.some(({ pendingRequests }) => pendingRequests > 0) && Date.now() < deadline) {
      await Bun.sleep(10);
    }
    await Promise.all([this.#deps.a2a.close(), this.#deps.webhooks.close()]);
    for (const listener of this.#listeners) void listener.stop(true);
  }
}
