import type { Globals, Host } from "../runtime/host";

interface Agent {
  id: number;
}

export default (host: Host): Globals => {
  let baseUrl: string | undefined;

  /** The methods are not enumerable, so that a script can return the agent as JSON. */
  const withMethods =
    (getter: string, updater: string) =>
    (...args: unknown[]) => {
      const agent = host.call<Agent>(`discourse.${getter}`, ...args);
      const method = (name: string) => ({
        value: (argument: unknown) => host.call(`discourse.${name}`, agent.id, argument),
        writable: true,
        configurable: true,
      });
      return Object.defineProperties(agent, { update: method(updater), respondTo: method("_respondTo") });
    };

  return {
    discourse: {
      ...host.namespace("discourse"),
      get baseUrl() {
        return (baseUrl ??= host.call<string>("discourse._baseUrl"));
      },
      getAgent: withMethods("getAgent", "updateAgent"),
      getPersona: withMethods("getPersona", "updatePersona"),
    },
  };
};
