display_information:
  name: Roundtable
  description: Several model families review a proposal or compare options. You keep every objection, and get one page to forward.
  background_color: "#1f3b4d"
features:
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  bot_user:
    display_name: Roundtable
    always_online: true
  shortcuts:
    - name: Start a roundtable
      type: message
      callback_id: start_roundtable
      description: Ask several models about this discussion
  slash_commands:
    - command: /roundtable
      description: Put one question to several model families
      usage_hint: "[question], or help"
      should_escape: true
oauth_config:
  scopes:
    bot:
      - commands
      - app_mentions:read
      # Post the thread, with each seat under its own name and icon.
      - chat:write
      - chat:write.customize
      - channels:join
      # Tell who can see a conversation.
      - channels:read
      - groups:read
      - im:read
      - mpim:read
      # Read a thread that someone gives as a source, and find a post whose outcome is unknown.
      - channels:history
      - groups:history
      - im:history
      - mpim:history
      # Read uploaded sources, and attach the record.
      - files:read
      - files:write
      # Names, time zones, and who is an admin.
      - users:read
      # Optional: read canvases and lists as sources, and name the user groups that a message mentions.
      - canvases:read
      - lists:read
      - usergroups:read
settings:
  event_subscriptions:
    bot_events:
      - app_home_opened
      - app_mention
      - channel_id_changed
      # Direct messages to the bot. It hears no channel's conversation.
      - message.im
  interactivity:
    is_enabled: true
  socket_mode_enabled: true
  org_deploy_enabled: false
  token_rotation_enabled: false
