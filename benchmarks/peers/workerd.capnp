using Workerd = import "/workerd/workerd.capnp";

const config :Workerd.Config = (
  services = [(name = "loader", worker = (
    modules = [(name = "loader.js", esModule = embed "loader.js")],
    compatibilityDate = "2025-09-01",
    bindings = [(name = "LOADER", workerLoader = ()), (name = "SCRIPT", fromEnvironment = "SCRIPT")],
  ))],
  sockets = [(name = "http", http = (), service = "loader")],
);
