/** An id, as a number or as digits. */
type ForumId = number | string;

interface ForumScope {
  /** Reads as this user. Anyone but the asking user needs the forum_admin grant. */
  as_username?: string;
  /** The same, by id. */
  as_user_id?: number;
}

interface ForumAuthor {
  /** Writes as this user. Anyone but the asking user needs the forum_admin grant. */
  username?: string;
}

interface ForumListedTopic {
  id: number;
  title: string;
  fancy_title: string;
  slug: string;
  posts_count: number;
  reply_count: number;
  highest_post_number: number;
  image_url: string | null;
  created_at: string;
  last_posted_at: string | null;
  bumped: boolean;
  bumped_at: string | null;
  archetype: "regular" | "private_message" | "banner";
  unseen: boolean;
  pinned: boolean;
  unpinned: boolean | null;
  visible: boolean;
  closed: boolean;
  archived: boolean;
  bookmarked: boolean | null;
  liked: boolean | null;
}

interface ForumFiling {
  category_id: number | null;
  category_name: string | null;
  category_slug: string | null;
  tags: string[];
}

interface ForumTopic extends ForumListedTopic, ForumFiling {
  /** Without the scheme and host. */
  url: string;
  first_post_id: number | null;
  views: number;
  like_count: number;
}

interface ForumPost {
  id: number;
  topic_id: number;
  topic_slug: string;
  post_number: number;
  /** 1 is a regular post and 4 a whisper. */
  post_type: number;
  reply_to_post_number: number | null;
  user_id: number;
  username: string;
  name: string | null;
  /** Markdown. */
  raw: string;
  /** HTML. */
  cooked: string;
  created_at: string;
  updated_at: string;
  version: number;
  edit_reason: string | null;
  staff: boolean;
  topic: ForumListedTopic;
  [more: string]: any;
}

interface ForumUser {
  id: number;
  username: string;
  name: string | null;
  avatar_template: string | null;
  title: string | null;
  admin: boolean;
  moderator: boolean;
  trust_level: number | null;
  created_at: string | null;
  last_posted_at: string | null;
  last_seen_at: string | null;
  badge_count: number;
  primary_group_name: string | null;
  bio_raw: string | null;
  bio_cooked: string | null;
  location: string | null;
  website: string | null;
  user_fields: Record<string, any>;
}

interface ForumFindOptions extends ForumScope {
  /** Also finds restricted content. Needs the forum_admin grant. */
  with_private?: boolean;
}

interface ForumSearchOptions extends ForumFindOptions {
  search_query?: string;
  /** A name, a slug or an id. */
  category?: string | number;
  user?: string;
  order?: "relevance" | "latest" | "oldest" | "latest_topic" | "oldest_topic" | "views" | "likes";
  /** Only topics with at most this many posts. */
  max_posts?: number;
  /** "a,b" is either tag and "a+b" is both. */
  tags?: string | string[];
  /** YYYY-MM-DD. */
  before?: string;
  /** YYYY-MM-DD. */
  after?: string;
  status?: "open" | "closed" | "archived" | "noreplies" | "single_user" | "public";
  /** 20 unless given, and at most 200. */
  max_results?: number;
  /** Ignored. */
  hyde?: boolean;
  /** Ignored. */
  result_style?: string;
}

interface ForumSearchRow {
  title: string;
  url: string;
  username: string;
  excerpt: string;
  created: string;
  /** "Parent > Child" for a subcategory. */
  category: string | null;
  likes: number;
  /** Null on a live site. */
  topic_views: number | null;
  /** Null on a live site. */
  topic_likes: number | null;
  topic_replies: number;
  /** "a, b". Absent if there are none. */
  tags?: string;
}

interface ForumTopicEditOptions extends ForumAuthor {
  /** Adds the tags to those that the topic has. */
  append?: boolean;
  /** Ignored. */
  silent?: boolean;
}

interface ForumTopicEdit {
  success: true;
  topic: ForumFiling & { id: number; visible: boolean; visibility_reason_id: number | null };
}

interface Discourse {
  /**
   * The forum's address, with no slash at the end.
   * @example const link = `${discourse.baseUrl}/t/${context.topic_id}`;
   */
  baseUrl: string;
  /**
   * A post with its topic, or null if it is missing or hidden from the asking user.
   * @example const text = discourse.getPost(context.post_id)?.raw;
   */
  getPost(postId: ForumId, scope?: ForumScope): ForumPost | null;
  /**
   * A post by its number in a topic, or null.
   * @example const opening = discourse.getTopicPost(context.topic_id, 1);
   */
  getTopicPost(topicId: ForumId, postNumber: ForumId, scope?: ForumScope): ForumPost | null;
  /**
   * Up to 20 posts of a topic: its first ones, or those with the given numbers.
   * @example const posts = discourse.getTopicPosts(context.topic_id, { post_numbers: [1, 2] });
   */
  getTopicPosts(
    topicId: ForumId,
    options?: ForumScope & { limit?: number; post_numbers?: number[] },
  ): ForumPost[];
  /**
   * A topic or a private message, or null if it is missing or hidden from the asking user.
   * @example const tags = discourse.getTopic(context.topic_id)?.tags;
   */
  getTopic(topicId: ForumId, scope?: ForumScope): ForumTopic | null;
  /**
   * A user's public profile by id or username, or null.
   * @example const name = discourse.getUser(context.username)?.name;
   */
  getUser(idOrUsername: ForumId): ForumUser | null;
  /**
   * Searches public posts, and gives the best one of each topic.
   * @example const { rows } = discourse.search({ search_query: "printer jam", status: "open" });
   */
  search(options: ForumSearchOptions): {
    args: ForumSearchOptions;
    rows: ForumSearchRow[];
    instruction?: string;
  };
  /**
   * Lists the public topics that match a filter. `page` counts from 0. `limit` is 30 by default, and at most 100.
   * @example const { topics } = discourse.filterTopics({ q: "category:general status:open", limit: 10 });
   */
  filterTopics(options: ForumFindOptions & { q: string; limit?: number; page?: number }): {
    query: string;
    page: number;
    limit: number;
    topics: ForumTopic[];
  };
  /**
   * Starts a topic in a category, which is given by id, or by name or slug.
   * @example discourse.createTopic({ category_name: "General", title: "Outage", raw: "We are on it." });
   */
  createTopic(
    topic: ForumAuthor & {
      category_id?: ForumId;
      category_name?: string;
      title: string;
      raw: string;
      tags?: string[];
    },
  ): { success: true; topic_id: number; post_id: number; topic_slug: string; topic_url: string };
  /**
   * Replies in a topic.
   * @example discourse.createPost({ topic_id: context.topic_id, raw: "Fixed." });
   */
  createPost(post: ForumAuthor & { topic_id: ForumId; raw: string; reply_to_post_number?: ForumId }): {
    success: true;
    post_id: number;
    post_number: number;
    cooked: string;
  };
  /**
   * Replaces a post's text, and keeps the old one as a revision.
   * @example discourse.editPost(context.post_id, "Corrected.", { edit_reason: "typo" });
   */
  editPost(
    postId: ForumId,
    raw: string,
    options?: ForumAuthor & { edit_reason?: string },
  ): { success: true; post_id: number };
  /**
   * Changes a topic's category, visibility and tags, in that order.
   * @example discourse.editTopic(context.topic_id, { category: "General", tags: ["solved"] });
   */
  editTopic(
    topicId: ForumId,
    changes: { category?: string | number; visible?: boolean; tags?: string[] },
    options?: ForumTopicEditOptions,
  ): ForumTopicEdit;
  /**
   * Replaces a topic's tags, or with `append` adds to them.
   * @example discourse.setTags(context.topic_id, ["urgent"], { append: true });
   */
  setTags(topicId: ForumId, tags: string[], options?: ForumTopicEditOptions): ForumTopicEdit;
  /**
   * Writes in a chat channel, which is given by name or slug.
   * @example discourse.createChatMessage({ channel_name: "general", message: "Deployed." });
   */
  createChatMessage(message: ForumAuthor & { channel_name: string; message: string }): {
    success: true;
    message_id: number;
    message: string;
    created_at: string;
  };
  /**
   * Makes an account for someone who has not signed up. Needs the forum_admin grant.
   * @example discourse.createStagedUser({ email: "ana@example.com", username: "ana" });
   */
  createStagedUser(user: { email: string; username: string; name?: string }): {
    success: true;
    user_id: number;
    username: string;
    email: string;
  };
  /**
   * A value that was stored on a post, topic or user, or null.
   * @example const state = discourse.getCustomField("topic", context.topic_id, "triage");
   */
  getCustomField(type: "post" | "topic" | "user", id: ForumId, key: string): any;
  /**
   * Stores a value of up to 1024 characters on a post, topic or user. Null removes it.
   * @example discourse.setCustomField("topic", context.topic_id, "triage", "done");
   */
  setCustomField(
    type: "post" | "topic" | "user",
    id: ForumId,
    key: string,
    value: unknown,
  ): { success: true; key: string; value: any };
}

/**
 * Reads and writes the forum, as the user who asked.
 * @example const topic = discourse.getTopic(context.topic_id);
 */
declare const discourse: Discourse;
