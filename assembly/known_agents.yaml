# The outside agents that need no definition. docs/agents.md explains the keys.
# None names an API key: given one, an agent would bill it and not its sign-in.
claude-code:
  command: [claude-agent-acp]
  install: npm install --global @agentclientprotocol/claude-agent-acp
  sign-in: claude-agent-acp --cli auth login
  secrets: [CLAUDE_CODE_OAUTH_TOKEN]
  state: [~/.claude, ~/.claude.json]
  scratch: [CLAUDE_CODE_TMPDIR]
  reports: [tokens, cost]
codex:
  command: [codex-acp]
  install: npm install --global @agentclientprotocol/codex-acp
  sign-in: codex login
  # Its own sandbox would keep it from $OUTPUT, which lies outside $PWD.
  env: {INITIAL_AGENT_MODE: agent-full-access}
  state: [~/.codex]
  reports: [tokens]
gemini:
  command: [gemini, --acp]
  install: npm install --global @google/gemini-cli
  sign-in: gemini
  state: [~/.gemini]
kimi:
  command: [kimi, acp]
  install: npm install --global @moonshot-ai/kimi-code
  sign-in: kimi login
  state: [~/.kimi-code]
opencode:
  command: [opencode, acp]
  install: npm install --global opencode-ai
  sign-in: opencode auth login
  state: [~/.local/share/opencode, ~/.local/state/opencode, ~/.config/opencode]
  scratch: [TMPDIR] # it makes a folder there as it starts
pi:
  command: [pi-acp]
  install: npm install --global pi-acp @earendil-works/pi-coding-agent
  sign-in: pi
  state: [~/.pi]
  mcp: false # its adapter accepts MCP servers and starts none
