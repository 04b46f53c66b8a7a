using Workerd = import "/workerd/workerd.capnp";

const worker :Workerd.Config = (
  services = [
    (name = "main", worker = (
      modules = [(name = "main.js", esModule = embed "bundles/worker.js")],
      compatibilityDate = "2026-04-01",
      compatibilityFlags = ["nodejs_compat"],
      bindings = .variables,
    )),
    .loopback,
  ],
  sockets = [(name = "http", service = "main")],
);

const routed :Workerd.Config = (
  services = [
    (name = "main", worker = (
      modules = [(name = "main.js", esModule = embed "bundles/routed.js")],
      compatibilityDate = "2026-04-01",
      compatibilityFlags = ["nodejs_compat"],
      bindings = .variables,
    )),
    .loopback,
  ],
  sockets = [(name = "http", service = "main")],
);

const durableObject :Workerd.Config = (
  services = [
    (name = "main", worker = (
      modules = [(name = "main.js", esModule = embed "bundles/durable-object.js")],
      compatibilityDate = "2026-04-01",
      compatibilityFlags = ["nodejs_compat"],
      bindings = [
        (name = "AGENT", fromEnvironment = "AGENT"),
        (name = "DATABASE_URL", fromEnvironment = "DATABASE_URL"),
        (name = "JWT_ISSUER", fromEnvironment = "JWT_ISSUER"),
        (name = "WEBHOOK_ALLOW", fromEnvironment = "WEBHOOK_ALLOW"),
        (name = "TASKS", durableObjectNamespace = "Tasks"),
      ],
      durableObjectNamespaces = [(className = "Tasks", uniqueKey = "tasks")],
      durableObjectStorage = (inMemory = void),
    )),
    .loopback,
  ],
  sockets = [(name = "http", service = "main")],
);

const variables :List(Workerd.Worker.Binding) = [
  (name = "AGENT", fromEnvironment = "AGENT"),
  (name = "DATABASE_URL", fromEnvironment = "DATABASE_URL"),
  (name = "JWT_ISSUER", fromEnvironment = "JWT_ISSUER"),
  (name = "WEBHOOK_ALLOW", fromEnvironment = "WEBHOOK_ALLOW"),
];

# The service of this name carries a worker's own requests.
const loopback :Workerd.Service = (name = "internet", network = (allow = ["127.0.0.1/32"]));
