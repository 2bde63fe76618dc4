"""The tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

INTEGER = sa.BigInteger().with_variant(sa.Integer(), "sqlite")


def upgrade() -> None:
    op.create_table(
        "admins",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("username", sa.Text(), nullable=False),
        sa.Column("password_hash", sa.Text(), nullable=False),
        sa.Column("role", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("signed_in_at", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_admins"),
        sa.UniqueConstraint("username", name="uq_admins_username"),
    )
    op.create_table(
        "api_keys",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("hint", sa.Text(), nullable=False),
        sa.Column("scopes", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("rate_limit", INTEGER, nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=True),
        sa.Column("revoked_at", sa.DateTime(), nullable=True),
        sa.Column("last_used_at", sa.DateTime(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_api_keys"),
        sa.UniqueConstraint("digest", name="uq_api_keys_digest"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "audit_log",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("action", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_audit_log"),
    )
    op.create_table(
        "data_keys",
        sa.Column("id", INTEGER, autoincrement=False, nullable=False),
        sa.Column("wrapped", sa.LargeBinary(), nullable=False),
        sa.Column("fingerprint", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_data_keys"),
    )
    op.create_table(
        "error_log",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("run_id", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_error_log"),
    )
    op.create_table(
        "forum_categories",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("name_lower", sa.Text(), nullable=False),
        sa.Column("slug", sa.Text(), nullable=False),
        sa.Column("parent_id", INTEGER, nullable=True),
        sa.ForeignKeyConstraint(["parent_id"], ["forum_categories.id"], name="fk_forum_categories_parent_id"),
        sa.PrimaryKeyConstraint("id", name="pk_forum_categories"),
        sa.UniqueConstraint("name_lower", name="uq_forum_categories_name_lower"),
        sa.UniqueConstraint("slug", name="uq_forum_categories_slug"),
    )
    op.create_table(
        "forum_custom_fields",
        sa.Column("forum", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("record_id", INTEGER, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.LargeBinary(), nullable=False),
        sa.PrimaryKeyConstraint("forum", "kind", "record_id", "key", name="pk_forum_custom_fields"),
    )
    op.create_table(
        "forum_groups",
        sa.Column("name", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("name", name="pk_forum_groups"),
    )
    op.create_table(
        "forum_own_writes",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_forum_own_writes"),
    )
    op.create_index("ix_forum_own_writes_created_at", "forum_own_writes", ["created_at"], unique=False)
    op.create_index("ix_forum_own_writes_digest", "forum_own_writes", ["digest"], unique=False)
    op.create_table(
        "forum_users",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("username", sa.Text(), nullable=False),
        sa.Column("username_lower", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("email", sa.Text(), nullable=True),
        sa.Column("admin", sa.Boolean(), nullable=False),
        sa.Column("moderator", sa.Boolean(), nullable=False),
        sa.Column("staged", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_forum_users"),
        sa.UniqueConstraint("email", name="uq_forum_users_email"),
        sa.UniqueConstraint("username_lower", name="uq_forum_users_username_lower"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "job_requests",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("arguments", sa.JSON(none_as_null=True), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_job_requests"),
        sa.UniqueConstraint("name", "key", name="uq_job_requests_name_key"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "job_workers",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("seen_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_job_workers"),
    )
    op.create_table(
        "rate_windows",
        sa.Column("bucket", sa.Text(), nullable=False),
        sa.Column("hits", INTEGER, nullable=False),
        sa.Column("ends_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("bucket", name="pk_rate_windows"),
    )
    op.create_index("ix_rate_windows_ends_at", "rate_windows", ["ends_at"], unique=False)
    op.create_table(
        "run_tallies",
        sa.Column("seconds", INTEGER, nullable=False),
        sa.Column("start", INTEGER, nullable=False),
        sa.Column("tool_id", INTEGER, nullable=False),
        sa.Column("tally", sa.JSON(none_as_null=True), nullable=False),
        sa.PrimaryKeyConstraint("seconds", "start", "tool_id", name="pk_run_tallies"),
    )
    op.create_table(
        "run_tally_mark",
        sa.Column("id", INTEGER, autoincrement=False, nullable=False),
        sa.Column("through", sa.Text(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_run_tally_mark"),
    )
    op.create_table(
        "runs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("tool_id", INTEGER, nullable=True),
        sa.Column("tool_name", sa.Text(), nullable=False),
        sa.Column("version", INTEGER, nullable=True),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("outcome", sa.Text(), nullable=False),
        sa.Column("error_kind", sa.Text(), nullable=True),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("wall_ms", sa.Double(), nullable=False),
        sa.Column("run", sa.LargeBinary(), nullable=False),
        sa.Column("recording", sa.LargeBinary(), nullable=True),
        sa.PrimaryKeyConstraint("id", name="pk_runs"),
    )
    op.create_index("ix_runs_source_outcome_id", "runs", ["source", "outcome", "id"], unique=False)
    op.create_index(
        "ix_runs_tool_id_source_outcome_id", "runs", ["tool_id", "source", "outcome", "id"], unique=False
    )
    op.create_table(
        "secrets",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("value", sa.LargeBinary(), nullable=False),
        sa.Column("hosts", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_secrets"),
        sa.UniqueConstraint("name", name="uq_secrets_name"),
    )
    op.create_table(
        "tools",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("tool_name", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("keywords", sa.Text(), nullable=False),
        sa.Column("enabled", sa.Boolean(), nullable=False),
        sa.Column("version", INTEGER, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_tools"),
        sa.UniqueConstraint("name", name="uq_tools_name"),
        sa.UniqueConstraint("tool_name", name="uq_tools_tool_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "uploads",
        sa.Column("id", INTEGER, autoincrement=False, nullable=False),
        sa.Column("sha1", sa.Text(), nullable=False),
        sa.Column("short_url", sa.Text(), nullable=False),
        sa.Column("filename", sa.Text(), nullable=False),
        sa.Column("forum_url", sa.Text(), nullable=True),
        sa.Column("user_id", INTEGER, nullable=True),
        sa.Column("username", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_uploads"),
    )
    op.create_index("ix_uploads_sha1", "uploads", ["sha1"], unique=False)
    op.create_table(
        "admin_sessions",
        sa.Column("token_hash", sa.Text(), nullable=False),
        sa.Column("admin_id", INTEGER, nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["admin_id"], ["admins.id"], name="fk_admin_sessions_admin_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("token_hash", name="pk_admin_sessions"),
    )
    op.create_index("ix_admin_sessions_admin_id", "admin_sessions", ["admin_id"], unique=False)
    op.create_table(
        "automations",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("tool_id", INTEGER, nullable=False),
        sa.Column("params", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("trigger", sa.Text(), nullable=False),
        sa.Column("cron", sa.Text(), nullable=True),
        sa.Column("time_zone", sa.Text(), nullable=False),
        sa.Column("categories", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("category_ids", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("enabled", sa.Boolean(), nullable=False),
        sa.Column("next_run_at", sa.DateTime(), nullable=True),
        sa.ForeignKeyConstraint(
            ["tool_id"], ["tools.id"], name="fk_automations_tool_id", ondelete="RESTRICT"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_automations"),
        sa.UniqueConstraint("name", name="uq_automations_name"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_automations_tool_id", "automations", ["tool_id"], unique=False)
    op.create_table(
        "documents",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("tool_id", INTEGER, nullable=False),
        sa.Column("filename", sa.Text(), nullable=False),
        sa.Column("size", INTEGER, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["tool_id"], ["tools.id"], name="fk_documents_tool_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_documents"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_documents_tool_id_filename", "documents", ["tool_id", "filename"], unique=False)
    op.create_table(
        "embedding_models",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("base_url", sa.Text(), nullable=True),
        sa.Column("dimensions", INTEGER, nullable=False),
        sa.Column("secret_id", INTEGER, nullable=True),
        sa.ForeignKeyConstraint(["secret_id"], ["secrets.id"], name="fk_embedding_models_secret_id"),
        sa.PrimaryKeyConstraint("id", name="pk_embedding_models"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "forum_category_groups",
        sa.Column("category_id", INTEGER, nullable=False),
        sa.Column("group_name", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["category_id"], ["forum_categories.id"], name="fk_forum_category_groups_category_id"
        ),
        sa.ForeignKeyConstraint(
            ["group_name"], ["forum_groups.name"], name="fk_forum_category_groups_group_name"
        ),
        sa.PrimaryKeyConstraint("category_id", "group_name", name="pk_forum_category_groups"),
    )
    op.create_table(
        "forum_channels",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("title_lower", sa.Text(), nullable=False),
        sa.Column("slug", sa.Text(), nullable=False),
        sa.Column("category_id", INTEGER, nullable=True),
        sa.ForeignKeyConstraint(
            ["category_id"], ["forum_categories.id"], name="fk_forum_channels_category_id"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_forum_channels"),
        sa.UniqueConstraint("slug", name="uq_forum_channels_slug"),
        sa.UniqueConstraint("title_lower", name="uq_forum_channels_title_lower"),
    )
    op.create_table(
        "forum_memberships",
        sa.Column("user_id", INTEGER, nullable=False),
        sa.Column("group_name", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(
            ["group_name"], ["forum_groups.name"], name="fk_forum_memberships_group_name"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["forum_users.id"], name="fk_forum_memberships_user_id"),
        sa.PrimaryKeyConstraint("user_id", "group_name", name="pk_forum_memberships"),
    )
    op.create_table(
        "forum_topics",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("slug", sa.Text(), nullable=False),
        sa.Column("category_id", INTEGER, nullable=True),
        sa.Column("user_id", INTEGER, nullable=False),
        sa.Column("visible", sa.Boolean(), nullable=False),
        sa.Column("visibility_reason_id", INTEGER, nullable=True),
        sa.Column("closed", sa.Boolean(), nullable=False),
        sa.Column("archived", sa.Boolean(), nullable=False),
        sa.Column("pinned", sa.Boolean(), nullable=False),
        sa.Column("views", INTEGER, nullable=False),
        sa.Column("like_count", INTEGER, nullable=False),
        sa.Column("posts_count", INTEGER, nullable=False),
        sa.Column("reply_count", INTEGER, nullable=False),
        sa.Column("highest_post_number", INTEGER, nullable=False),
        sa.Column("last_posted_at", sa.DateTime(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["category_id"], ["forum_categories.id"], name="fk_forum_topics_category_id"),
        sa.ForeignKeyConstraint(["user_id"], ["forum_users.id"], name="fk_forum_topics_user_id"),
        sa.PrimaryKeyConstraint("id", name="pk_forum_topics"),
    )
    op.create_index("ix_forum_topics_category_id", "forum_topics", ["category_id"], unique=False)
    op.create_index("ix_forum_topics_last_posted_at", "forum_topics", ["last_posted_at"], unique=False)
    op.create_table(
        "idempotent_requests",
        sa.Column("api_key_id", INTEGER, nullable=False),
        sa.Column("token", sa.Text(), nullable=False),
        sa.Column("request_digest", sa.Text(), nullable=False),
        sa.Column("response", sa.LargeBinary(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["api_key_id"], ["api_keys.id"], name="fk_idempotent_requests_api_key_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("api_key_id", "token", name="pk_idempotent_requests"),
    )
    op.create_index("ix_idempotent_requests_created_at", "idempotent_requests", ["created_at"], unique=False)
    op.create_table(
        "models",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("provider", sa.Text(), nullable=False),
        sa.Column("model_id", sa.Text(), nullable=False),
        sa.Column("base_url", sa.Text(), nullable=True),
        sa.Column("secret_id", INTEGER, nullable=True),
        sa.Column("context_window", INTEGER, nullable=False),
        sa.Column("max_output_tokens", INTEGER, nullable=True),
        sa.Column("chosen_at", sa.DateTime(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["secret_id"], ["secrets.id"], name="fk_models_secret_id", ondelete="RESTRICT"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_models"),
        sa.UniqueConstraint("name", name="uq_models_name"),
    )
    op.create_table(
        "saved_tests",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("tool_id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("run", sa.LargeBinary(), nullable=False),
        sa.Column("recording", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(["tool_id"], ["tools.id"], name="fk_saved_tests_tool_id", ondelete="CASCADE"),
        sa.PrimaryKeyConstraint("id", name="pk_saved_tests"),
        sa.UniqueConstraint("tool_id", "name", name="uq_saved_tests_tool_id_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "secret_bindings",
        sa.Column("tool_id", INTEGER, nullable=False),
        sa.Column("alias", sa.Text(), nullable=False),
        sa.Column("secret_id", INTEGER, nullable=False),
        sa.ForeignKeyConstraint(["secret_id"], ["secrets.id"], name="fk_secret_bindings_secret_id"),
        sa.ForeignKeyConstraint(
            ["tool_id"], ["tools.id"], name="fk_secret_bindings_tool_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("tool_id", "alias", name="pk_secret_bindings"),
    )
    op.create_index("ix_secret_bindings_secret_id", "secret_bindings", ["secret_id"], unique=False)
    op.create_table(
        "site",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("description", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=True),
        sa.Column("forum_url", sa.Text(), nullable=True),
        sa.Column("forum_bot_username", sa.Text(), nullable=True),
        sa.Column("forum_key_secret_id", INTEGER, nullable=True),
        sa.Column("forum_webhook_secret_id", INTEGER, nullable=True),
        sa.ForeignKeyConstraint(["forum_key_secret_id"], ["secrets.id"], name="fk_site_forum_key_secret_id"),
        sa.ForeignKeyConstraint(
            ["forum_webhook_secret_id"], ["secrets.id"], name="fk_site_forum_webhook_secret_id"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_site"),
    )
    op.create_table(
        "storage_spaces",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("tool_id", INTEGER, nullable=True),
        sa.Column("key_count", INTEGER, nullable=False),
        sa.Column("byte_count", INTEGER, nullable=False),
        sa.ForeignKeyConstraint(
            ["tool_id"], ["tools.id"], name="fk_storage_spaces_tool_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("name", name="pk_storage_spaces"),
    )
    op.create_index("ix_storage_spaces_tool_id", "storage_spaces", ["tool_id"], unique=False)
    op.create_table(
        "tool_versions",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("tool_id", INTEGER, nullable=False),
        sa.Column("number", INTEGER, nullable=False),
        sa.Column("spec", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["tool_id"], ["tools.id"], name="fk_tool_versions_tool_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_tool_versions"),
        sa.UniqueConstraint("tool_id", "number", name="uq_tool_versions_tool_id_number"),
    )
    op.create_table(
        "automation_firings",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("automation_id", INTEGER, nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("cause", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("message", sa.Text(), nullable=True),
        sa.Column("run_id", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["automation_id"],
            ["automations.id"],
            name="fk_automation_firings_automation_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name="pk_automation_firings"),
        sa.UniqueConstraint("automation_id", "key", name="uq_automation_firings_automation_id_key"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_automation_firings_automation_id_id", "automation_firings", ["automation_id", "id"], unique=False
    )
    op.create_index("ix_automation_firings_created_at", "automation_firings", ["created_at"], unique=False)
    op.create_table(
        "document_builds",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("tool_id", INTEGER, nullable=False),
        sa.Column("document_id", INTEGER, nullable=True),
        sa.Column("model_id", INTEGER, nullable=False),
        sa.Column("chunk_tokens", INTEGER, nullable=False),
        sa.Column("overlap_tokens", INTEGER, nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("job_key", sa.Text(), nullable=False),
        sa.Column("total", INTEGER, nullable=False),
        sa.Column("indexed", INTEGER, nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["document_id"], ["documents.id"], name="fk_document_builds_document_id", ondelete="SET NULL"
        ),
        sa.ForeignKeyConstraint(["model_id"], ["embedding_models.id"], name="fk_document_builds_model_id"),
        sa.ForeignKeyConstraint(
            ["tool_id"], ["tools.id"], name="fk_document_builds_tool_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_document_builds"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_document_builds_document_id", "document_builds", ["document_id"], unique=False)
    op.create_index("ix_document_builds_tool_id", "document_builds", ["tool_id"], unique=False)
    op.create_table(
        "forum_channel_members",
        sa.Column("channel_id", INTEGER, nullable=False),
        sa.Column("user_id", INTEGER, nullable=False),
        sa.ForeignKeyConstraint(
            ["channel_id"], ["forum_channels.id"], name="fk_forum_channel_members_channel_id"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["forum_users.id"], name="fk_forum_channel_members_user_id"),
        sa.PrimaryKeyConstraint("channel_id", "user_id", name="pk_forum_channel_members"),
    )
    op.create_table(
        "forum_chat_messages",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("channel_id", INTEGER, nullable=False),
        sa.Column("user_id", INTEGER, nullable=False),
        sa.Column("message", sa.Text(), nullable=False),
        sa.Column("thread_id", INTEGER, nullable=True),
        sa.Column("in_reply_to_id", INTEGER, nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["channel_id"], ["forum_channels.id"], name="fk_forum_chat_messages_channel_id"
        ),
        sa.ForeignKeyConstraint(["user_id"], ["forum_users.id"], name="fk_forum_chat_messages_user_id"),
        sa.PrimaryKeyConstraint("id", name="pk_forum_chat_messages"),
    )
    op.create_index("ix_forum_chat_messages_channel_id", "forum_chat_messages", ["channel_id"], unique=False)
    op.create_table(
        "forum_posts",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("topic_id", INTEGER, nullable=False),
        sa.Column("post_number", INTEGER, nullable=False),
        sa.Column("user_id", INTEGER, nullable=False),
        sa.Column("raw", sa.Text(), nullable=False),
        sa.Column("cooked", sa.Text(), nullable=False),
        sa.Column("heading", sa.Text(), nullable=False),
        sa.Column("plain", sa.Text(), nullable=False),
        sa.Column("whisper", sa.Boolean(), nullable=False),
        sa.Column("reply_to_post_number", INTEGER, nullable=True),
        sa.Column("version", INTEGER, nullable=False),
        sa.Column("edit_reason", sa.Text(), nullable=True),
        sa.Column("like_count", INTEGER, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["topic_id"], ["forum_topics.id"], name="fk_forum_posts_topic_id"),
        sa.ForeignKeyConstraint(["user_id"], ["forum_users.id"], name="fk_forum_posts_user_id"),
        sa.PrimaryKeyConstraint("id", name="pk_forum_posts"),
        sa.UniqueConstraint("topic_id", "post_number", name="uq_forum_posts_topic_id_post_number"),
    )
    op.create_index("ix_forum_posts_user_id", "forum_posts", ["user_id"], unique=False)
    op.create_table(
        "forum_recipients",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("topic_id", INTEGER, nullable=False),
        sa.Column("user_id", INTEGER, nullable=True),
        sa.Column("group_name", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(["group_name"], ["forum_groups.name"], name="fk_forum_recipients_group_name"),
        sa.ForeignKeyConstraint(["topic_id"], ["forum_topics.id"], name="fk_forum_recipients_topic_id"),
        sa.ForeignKeyConstraint(["user_id"], ["forum_users.id"], name="fk_forum_recipients_user_id"),
        sa.PrimaryKeyConstraint("id", name="pk_forum_recipients"),
    )
    op.create_index("ix_forum_recipients_topic_id", "forum_recipients", ["topic_id"], unique=False)
    op.create_table(
        "forum_tags",
        sa.Column("topic_id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["topic_id"], ["forum_topics.id"], name="fk_forum_tags_topic_id"),
        sa.PrimaryKeyConstraint("topic_id", "name", name="pk_forum_tags"),
    )
    op.create_index("ix_forum_tags_name", "forum_tags", ["name"], unique=False)
    op.create_table(
        "personas",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("version", INTEGER, nullable=False),
        sa.Column("model_id", INTEGER, nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["model_id"], ["models.id"], name="fk_personas_model_id", ondelete="RESTRICT"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_personas"),
        sa.UniqueConstraint("name", name="uq_personas_name"),
        sqlite_autoincrement=True,
    )
    op.create_table(
        "storage_entries",
        sa.Column("space", sa.Text(), nullable=False),
        sa.Column("key_hash", sa.Text(), nullable=False),
        sa.Column("size", INTEGER, nullable=False),
        sa.Column("expires_at", sa.DateTime(), nullable=True),
        sa.Column("key", sa.LargeBinary(), nullable=False),
        sa.Column("content", sa.LargeBinary(), nullable=False),
        sa.ForeignKeyConstraint(
            ["space"], ["storage_spaces.name"], name="fk_storage_entries_space", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("space", "key_hash", name="pk_storage_entries"),
    )
    op.create_index(
        "ix_storage_entries_space_expires_at", "storage_entries", ["space", "expires_at"], unique=False
    )
    op.create_table(
        "conversations",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("public_id", sa.Text(), nullable=False),
        sa.Column("persona", sa.Text(), nullable=False),
        sa.Column("persona_id", INTEGER, nullable=True),
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text(), nullable=True),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("username", sa.Text(), nullable=True),
        sa.Column("username_folded", sa.Text(), nullable=True),
        sa.Column("post_id", INTEGER, nullable=True),
        sa.Column("topic_id", INTEGER, nullable=True),
        sa.Column("channel_id", INTEGER, nullable=True),
        sa.Column("turn", INTEGER, nullable=False),
        sa.Column("status", sa.Text(), nullable=False),
        sa.Column("error", sa.Text(), nullable=True),
        sa.Column("context", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("tool_names", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("restricted", sa.Boolean(), nullable=False),
        sa.Column("can_ask", sa.Boolean(), nullable=False),
        sa.Column("lease", sa.Text(), nullable=True),
        sa.Column("lease_until", sa.DateTime(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["persona_id"], ["personas.id"], name="fk_conversations_persona_id", ondelete="SET NULL"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_conversations"),
        sa.UniqueConstraint("public_id", name="uq_conversations_public_id"),
        sqlite_autoincrement=True,
    )
    op.create_index("ix_conversations_by_persona", "conversations", ["persona", "id"], unique=False)
    op.create_index("ix_conversations_owner_id", "conversations", ["owner", "id"], unique=False)
    op.create_index("ix_conversations_persona_id", "conversations", ["persona_id"], unique=False)
    op.create_index("ix_conversations_post_id", "conversations", ["post_id"], unique=False)
    op.create_index("ix_conversations_status", "conversations", ["status"], unique=False)
    op.create_index("ix_conversations_topic_id", "conversations", ["topic_id"], unique=False)
    op.create_index("ix_conversations_updated_at", "conversations", ["updated_at"], unique=False)
    op.create_index(
        "ix_conversations_username_folded_id", "conversations", ["username_folded", "id"], unique=False
    )
    op.create_table(
        "forum_revisions",
        sa.Column("post_id", INTEGER, nullable=False),
        sa.Column("version", INTEGER, nullable=False),
        sa.Column("raw", sa.Text(), nullable=False),
        sa.Column("editor_id", INTEGER, nullable=False),
        sa.Column("edit_reason", sa.Text(), nullable=True),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["editor_id"], ["forum_users.id"], name="fk_forum_revisions_editor_id"),
        sa.ForeignKeyConstraint(["post_id"], ["forum_posts.id"], name="fk_forum_revisions_post_id"),
        sa.PrimaryKeyConstraint("post_id", "version", name="pk_forum_revisions"),
    )
    op.create_table(
        "fragments",
        sa.Column("id", INTEGER, autoincrement=False, nullable=False),
        sa.Column("build_id", INTEGER, nullable=False),
        sa.Column("tool_id", INTEGER, nullable=False),
        sa.Column("vector", sa.LargeBinary(), nullable=False),
        sa.Column("window_vectors", sa.LargeBinary(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.Column("marker", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["build_id"], ["document_builds.id"], name="fk_fragments_build_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_fragments"),
    )
    op.create_index("ix_fragments_build_id", "fragments", ["build_id"], unique=False)
    op.create_table(
        "persona_tools",
        sa.Column("persona_id", INTEGER, nullable=False),
        sa.Column("tool_id", INTEGER, nullable=False),
        sa.ForeignKeyConstraint(
            ["persona_id"], ["personas.id"], name="fk_persona_tools_persona_id", ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["tool_id"], ["tools.id"], name="fk_persona_tools_tool_id", ondelete="RESTRICT"
        ),
        sa.PrimaryKeyConstraint("persona_id", "tool_id", name="pk_persona_tools"),
    )
    op.create_index("ix_persona_tools_tool_id", "persona_tools", ["tool_id"], unique=False)
    op.create_table(
        "persona_versions",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("persona_id", INTEGER, nullable=False),
        sa.Column("number", INTEGER, nullable=False),
        sa.Column("spec", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("tool_ids", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("author", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["persona_id"], ["personas.id"], name="fk_persona_versions_persona_id", ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_persona_versions"),
        sa.UniqueConstraint("persona_id", "number", name="uq_persona_versions_persona_id_number"),
    )
    op.create_table(
        "conversation_messages",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("conversation_id", INTEGER, nullable=False),
        sa.Column("turn", INTEGER, nullable=False),
        sa.Column("message", sa.JSON(none_as_null=True), nullable=False),
        sa.Column("text_folded", sa.Text(), nullable=False),
        sa.Column("interrupted", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["conversation_id"],
            ["conversations.id"],
            name="fk_conversation_messages_conversation_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name="pk_conversation_messages"),
    )
    op.create_index(
        "ix_conversation_messages_conversation_id", "conversation_messages", ["conversation_id"], unique=False
    )
    op.create_table(
        "conversation_requests",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("conversation_id", INTEGER, nullable=False),
        sa.Column("turn", INTEGER, nullable=False),
        sa.Column("model", sa.Text(), nullable=False),
        sa.Column("body", sa.Text(), nullable=False),
        sa.Column("answer", sa.JSON(none_as_null=True), nullable=True),
        sa.Column("input_tokens", INTEGER, nullable=False),
        sa.Column("output_tokens", INTEGER, nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(
            ["conversation_id"],
            ["conversations.id"],
            name="fk_conversation_requests_conversation_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name="pk_conversation_requests"),
    )
    op.create_index(
        "ix_conversation_requests_conversation_id", "conversation_requests", ["conversation_id"], unique=False
    )
    op.create_table(
        "conversation_tool_uses",
        sa.Column("id", INTEGER, nullable=False),
        sa.Column("message_id", INTEGER, nullable=False),
        sa.Column("call_id", sa.Text(), nullable=False),
        sa.Column("tool_name", sa.Text(), nullable=False),
        sa.Column("arguments", sa.Text(), nullable=False),
        sa.Column("summary", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("decided_by", sa.Text(), nullable=True),
        sa.Column("result", sa.Text(), nullable=True),
        sa.Column("custom_raw", sa.Text(), nullable=True),
        sa.Column("run_id", sa.Text(), nullable=True),
        sa.ForeignKeyConstraint(
            ["message_id"],
            ["conversation_messages.id"],
            name="fk_conversation_tool_uses_message_id",
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("id", name="pk_conversation_tool_uses"),
        sqlite_autoincrement=True,
    )
    op.create_index(
        "ix_conversation_tool_uses_message_id", "conversation_tool_uses", ["message_id"], unique=False
    )
