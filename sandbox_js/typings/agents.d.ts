interface AgentUpdates {
  /** A blank text is ignored. */
  system_prompt?: string;
  /** A blank text is ignored. */
  description?: string;
  /** From 0 to 2. */
  temperature?: number | null;
  /** From 0 to 1. */
  top_p?: number | null;
  /** A disabled persona answers nobody. */
  enabled?: boolean;
  /** How long a reasoning model thinks. */
  thinking_effort?: "low" | "medium" | "high" | null;
}

interface AgentSettings extends Required<AgentUpdates> {
  id: number;
  name: string;
}

interface Agent extends AgentSettings {
  /** Each is a name (`custom-<tool_name>` for a stored tool), its options, and whether it is forced. */
  tools: Array<[string, Record<string, unknown> | null, boolean]>;
  /** Whether it sees the images in posts and chat messages. */
  vision_enabled: boolean;
  /** Always null: history is cut to the model's window. */
  max_context_posts: null;
  allow_chat_channel_mentions: boolean;
  allow_chat_direct_messages: boolean;
  allow_topic_mentions: boolean;
  allow_personal_messages: boolean;
  /**
   * Saves a new version of the persona. It needs the edit_personas grant.
   * @example discourse.getAgent("Support").update({ temperature: 0.2 });
   */
  update(updates: AgentUpdates): { success: true; agent: AgentSettings };
  /**
   * Has the persona answer the post or chat message in `context`, and posts its reply.
   * @example discourse.getAgent("Support").respondTo({ instructions: "Be brief.", whisper: true });
   */
  respondTo(options?: { instructions?: string; whisper?: boolean }): {
    success: true;
    post_id?: number;
    post_number?: number;
    message_id?: number;
  };
}

interface Discourse {
  /**
   * A persona, by its name. It throws if there is none.
   * @example const prompt = discourse.getAgent("Support").system_prompt;
   */
  getAgent(name: string): Agent;
  /**
   * Saves a new version of a persona. It needs the edit_personas grant.
   * @example discourse.updateAgent("Support", { system_prompt: params.prompt });
   */
  updateAgent(idOrName: number | string, updates: AgentUpdates): { success: true; agent: AgentSettings };
  /**
   * The old name of `getAgent`.
   * @example const prompt = discourse.getPersona("Support").system_prompt;
   */
  getPersona(name: string): Agent;
  /**
   * The old name of `updateAgent`.
   * @example discourse.updatePersona("Support", { enabled: false });
   */
  updatePersona(idOrName: number | string, updates: AgentUpdates): { success: true; persona: AgentSettings };
}
