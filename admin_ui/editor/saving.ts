import { DraftSaver } from "../lib/draft-saver";
import type { Draft } from "./draft";
import type { Contents } from "./spec";

export type Saver = DraftSaver<Contents>;

const bindingsOf = ({ secret_bindings, connection_bindings }: Contents) =>
  JSON.stringify([secret_bindings, connection_bindings].map((bound) => Object.entries(bound ?? {}).sort()));

export function toolSaver(draft: Draft): Saver {
  return new DraftSaver(
    draft,
    {
      url: draft.setup.toolsUrl,
      sentOf: (base) => ({
        tool_id: base.id,
        base_version: base.version,
        base_bindings: base.secret_bindings,
        base_connections: base.connection_bindings,
      }),
      compared: ({ spec, secret_bindings, connection_bindings }) => ({ ...spec, secret_bindings, connection_bindings }),
      differ: (one, other) => bindingsOf(one) !== bindingsOf(other),
    },
    draft.setup.opened.version,
  );
}
