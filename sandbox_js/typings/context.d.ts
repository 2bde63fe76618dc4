/**
 * Who asks, and where. Each of these keys is always present, and a caller may add others.
 * @example const greeting = `Hello, ${context.username ?? "visitor"}`;
 */
declare const context: {
  /**
   * A stable name for whoever the run is for, which a client cannot set. A forum user is `user:42` or `username:sam`.
   * Without one, it is `member:5`, `account:1`, `key:7`, `automation:3` or `local`.
   * @example storage.set(`city:${context.caller}`, "Lisbon");
   */
  caller: string;
  /**
   * The files that were attached in this conversation, oldest first. Read one with `upload.getText` or
   * `upload.getBytes`. toolhost sets it, and a client cannot.
   * @example const report = context.attachments.findLast((file) => file.content_type === "application/pdf");
   */
  attachments: { id: number; filename: string; content_type: string; size: number }[];
  /**
   * The user who asks.
   * @example const name = context.username ?? "a visitor";
   */
  username: string | null;
  /**
   * That user's id.
   * @example const user = context.user_id && discourse.getUser(context.user_id);
   */
  user_id: number | null;
  /**
   * Who is in the private message or chat.
   * @example console.log(context.participants);
   */
  participants: string | string[] | null;
  /**
   * The post being answered.
   * @example const post = context.post_id && discourse.getPost(context.post_id);
   */
  post_id: number | null;
  /**
   * That post's topic.
   * @example const topic = context.topic_id && discourse.getTopic(context.topic_id);
   */
  topic_id: number | null;
  /**
   * Whether that topic is a private message.
   * @example if (!context.private_message) return "Ask me in private.";
   */
  private_message: boolean | null;
  /**
   * The chat message being answered.
   * @example const inChat = context.message_id !== null;
   */
  message_id: number | null;
  /**
   * That message's channel.
   * @example const key = `channel:${context.channel_id}`;
   */
  channel_id: number | null;
  /**
   * That message's thread, if it is in one.
   * @example const inThread = context.thread_id !== null;
   */
  thread_id: number | null;
  /**
   * The posts that the user had on screen, in a direct chat.
   * @example const posts = (context.context_post_ids ?? []).map((id) => discourse.getPost(id));
   */
  context_post_ids: number[] | null;
  /**
   * The persona conversation that this run belongs to.
   * @example storage.increment(`calls:${context.conversation_id}`);
   */
  conversation_id: string | null;
  /**
   * The conversation so far.
   * @example const last = context.messages.at(-1)?.content;
   */
  messages: { type: string; content: any; id?: string }[];
  /**
   * The site's address.
   * @example const link = `${context.site_url}/latest`;
   */
  site_url: string;
  /**
   * The site's title.
   * @example return `Welcome to ${context.site_title}`;
   */
  site_title: string;
  /**
   * The site's description.
   * @example console.log(context.site_description);
   */
  site_description: string;
  /**
   * "bot", or "ai_tool_action" in an automation.
   * @example const isAutomation = context.feature_name === "ai_tool_action";
   */
  feature_name: string;
  /**
   * In an automation, its `automation_id` and `automation_name`.
   * @example console.log(context.feature_context.automation_name);
   */
  feature_context: Record<string, any>;
  /**
   * Extra instructions for this reply.
   * @example console.log(context.custom_instructions);
   */
  custom_instructions: string | null;
  /**
   * The tools that the model must call, where the caller names them.
   * @example console.log(context.chosen_tools);
   */
  chosen_tools: string[] | null;
  /**
   * Whether the caller hides tool details.
   * @example console.log(context.skip_show_thinking);
   */
  skip_show_thinking: boolean | null;
  /**
   * The older name of `skip_show_thinking`.
   * @example console.log(context.skip_tool_details);
   */
  skip_tool_details: boolean | null;
  /**
   * The page that the request is about.
   * @example console.log(context.resource_url);
   */
  resource_url: string | null;
  /**
   * Concepts that the caller found in the content.
   * @example console.log(context.inferred_concepts);
   */
  inferred_concepts: string[];
  /**
   * The user's language.
   * @example const locale = context.user_language ?? "en";
   */
  user_language: string | null;
  /**
   * The caller's description of the current time.
   * @example console.log(context.temporal_context);
   */
  temporal_context: string | null;
  /**
   * The site's busiest categories, where the caller gives them.
   * @example console.log(context.top_categories);
   */
  top_categories: any;
  /**
   * Whether the persona's response format is set aside.
   * @example console.log(context.bypass_response_format);
   */
  bypass_response_format: boolean;
};
