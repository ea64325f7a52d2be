import { mkdtempDisposableSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { startPostgres } from "../../scripts/postgres.ts";
import { spawnNode, spawnServer } from "../support/processes/spawn.ts";
import { CREATE_LICENCES, runSql } from "../support/processes/sql.ts";
import { MockProvider } from "./provider.ts";

const CONFIG_PATH = join(import.meta.dirname, "config.ts");

/** The database, servers, provider and shop of one scenario. All listen on loopback, and `close()` stops them. */
export class ChaosEnvironment {
  replicas = [];
  provider = new MockProvider(this.replicas);
  resources = new AsyncDisposableStack();
  notes = [];
  violations = [];
  /** Whether the scenario may put deliveries in doubt, and so leave a `manual` delivery in review. */
  allowsDoubt = true;
  databaseOptions;
  /** Set if the scenario cannot run on this machine. */
  skipReason;

  constructor({ store, isShort, startNextScenario }) {
    Object.assign(this, { store, isShort, startNextScenario });
  }

  pickSize = ({ full, short }) => (this.isShort ? short : full);

  runSql = (statement) => runSql(this.databaseOptions, statement);

  check = (condition, violation) => {
    if (!condition) this.violations.push(violation);
  };

  createTempDirectory() {
    return this.resources.use(mkdtempDisposableSync(join(tmpdir(), "paidonce-chaos-"))).path;
  }

  async startPostgres(options) {
    return this.resources.use(await startPostgres(options));
  }

  /** Starts the shop, then one replica for each of `skewsMs` concurrently, on an empty database. */
  async start({ database, skewsMs = [0] } = {}) {
    database ??=
      this.store === "sqlite" ? join(this.createTempDirectory(), "paidonce.db") : (await this.startPostgres()).url;
    this.databaseOptions = { database };
    const shop = spawnNode([join(import.meta.dirname, "shop.ts")], {});
    this.resources.defer(() => shop.stop());
    [, this.shopUrl] = await shop.waitForOutput(/listening on (\S+)/);
    this.replicas.push(...skewsMs.map((skewMs) => ({ skewMs })));
    this.resources.defer(() => Promise.all(this.replicas.map(({ server }) => server?.stop())));
    await Promise.all(this.replicas.map((replica) => this.startReplica(replica)));
    await this.runSql(CREATE_LICENCES);
  }

  /** Spawns the process of `replica`, without waiting until it listens. */
  spawnReplica(replica) {
    if (this.resources.disposed) throw new Error("Cannot spawn a replica: the environment is closed.");
    const { databaseOptions, shopUrl } = this;
    const { skewMs } = replica;
    const nodeArgs = skewMs ? ["--import", import.meta.resolve("./skew-clock.ts")] : [];
    replica.server = spawnServer(CONFIG_PATH, { databaseOptions, shopUrl, skewMs }, nodeArgs);
    return replica.server;
  }

  async startReplica(replica) {
    replica.port = Number(new URL(await this.spawnReplica(replica).urlPromise).port);
  }

  async close() {
    await Promise.all([this.provider.abortSending(), this.resources.disposeAsync()]);
  }
}
