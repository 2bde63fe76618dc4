interface LlmMessage {
  /** Who speaks. A `tool` message is the result of the `tool_call` before it. */
  type: "system" | "user" | "model" | "tool" | "tool_call";
  /** Text, or text mixed with images, each named by an upload's id or short URL. */
  content: string | Array<string | { upload_id: number | string }>;
  /** The id of a tool call. */
  id?: string;
  /** The name of the tool that was called. */
  name?: string;
}

interface LlmOptions {
  /** From 0 to 2. Lower is more repeatable. */
  temperature?: number;
  /** From 0 to 1. */
  top_p?: number;
  /** The longest answer, in tokens. */
  max_tokens?: number;
  /** Texts at which the model stops. */
  stop_sequences?: string[];
  /** In OpenAI's shape, such as `{type: "json_schema", json_schema: {name, schema}}`. */
  response_format?: Record<string, unknown>;
  /** Asks for JSON and parses it. An answer that is not JSON comes back as text. */
  json?: boolean;
}

/**
 * The calling persona's language model, else the default one.
 * @example const summary = llm.generate("Summarise: " + llm.truncate(params.text, 2000));
 */
declare const llm: {
  /**
   * Asks the model and returns its answer: text, or a parsed value with `json: true`.
   * @example const { mood } = llm.generate('Give {"mood": ...} for: ' + params.text, { json: true });
   */
  generate(prompt: string | { messages: LlmMessage[] }, options?: LlmOptions): any;
  /**
   * The first `length` tokens of a text, in whole characters. It needs no model.
   * @example const start = llm.truncate(params.text, 500);
   */
  truncate(text: string, length: number): string;
};
