"""Slack's error codes, grouped by what they mean for the bot."""

# The call may or may not have taken effect.
MAYBE_DONE = {"internal_error", "fatal_error", "service_unavailable", "request_timeout", "update_failed"}
# Slack sends these with HTTP 200 as well as with 429.
RATE_LIMITED = {"rate_limited", "ratelimited"}
# The workspace or the channel is being moved, and will be back.
MIGRATING = {"team_added_to_org", "org_login_required", "external_channel_migrating"}

ARCHIVED = {"is_archived", "is_inactive"}
NO_THREADS = {"restricted_action_non_threadable_channel", "restricted_action_thread_locked"}
READ_ONLY = {
    "restricted_action",
    "restricted_action_read_only_channel",
    "restricted_action_thread_only_channel",
}
NOT_A_MEMBER = {"not_in_channel", "channel_not_found"}
# No message would get into this channel, whatever it held.
CHANNEL_CLOSED = {
    *ARCHIVED,
    *NO_THREADS,
    *READ_ONLY,
    *NOT_A_MEMBER,
    "account_inactive",
    "ekm_access_denied",
    "invalid_auth",
    "missing_scope",
    "not_authed",
    "team_access_not_granted",
    "token_expired",
    "token_revoked",
}

FILE_GONE = {"file_not_found", "file_deleted"}
GONE = {"message_not_found", "thread_not_found", *FILE_GONE}
UNEDITABLE = {"edit_window_closed", "cant_update_message", "block_mismatch"}
UNDELETABLE = {
    "cant_delete_message",
    "cant_delete_file",
    "compliance_exports_prevent_deletion",
    "delete_not_allowed",
    "file_deleting_disabled",
}
