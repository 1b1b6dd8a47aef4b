version: "2"

run:
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - asasalint
    - bidichk
    - bodyclose
    - copyloopvar
    - depguard
    - dupl
    - durationcheck
    - errorlint
    - fatcontext
    - gocheckcompilerdirectives
    - gocognit
    - gocritic
    - godox
    - intrange
    - makezero
    - mirror
    - modernize
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - predeclared
    - reassign
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    depguard:
      rules:
        actors-are-above-the-rest:
          files: ["!**/cmd/**", "!**/internal/launch/**", "!**/actors/**", "!**/soak/**"]
          deny:
            - pkg: bot/actors
              desc: imports point one way, from cmd/bot to internal/launch to actors to the rest
        launch-is-above-the-actors:
          files: ["!**/cmd/**"]
          deny:
            - pkg: bot/internal/launch
              desc: imports point one way, from cmd/bot to internal/launch to actors to the rest
        commands-reach-the-actors-through-launch:
          files: ["**/cmd/**", "!$test"]
          deny:
            - pkg: bot/actors
              desc: a command parses, calls internal/launch and prints
            - pkg: bot/supervision
              desc: a command parses, calls internal/launch and prints
            - pkg: bot/messages
              desc: a command parses, calls internal/launch and prints
        protoactor-stays-with-the-actors:
          files: ["!**/actors/**", "!**/supervision/**", "!**/messages/**"]
          deny:
            - pkg: github.com/asynkron/protoactor-go
              desc: only actors, supervision and messages know protoactor
        cobra-stays-with-the-commands:
          files: ["!**/cmd/**", "!**/internal/cli/**", "!**/soak/**"]
          deny:
            - pkg: github.com/spf13/cobra
              desc: only commands parse a command line
            - pkg: github.com/spf13/pflag
              desc: only commands parse a command line
            - pkg: bot/internal/cli
              desc: only commands print; return a failure instead
    errcheck:
      # A close that matters, after a write, is checked where the write is.
      exclude-functions:
        - (*os.File).Close
        - (*os.Root).Close
        - (io.Closer).Close
        - (net.Conn).Close
        - (io.ReadCloser).Close
        - golang.org/x/sys/unix.Close
        - os.Remove
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
    gocognit:
      min-complexity: 25
    govet:
      enable: [nilness, unusedwrite]
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      enable-default-rules: true
      rules:
        - name: exported
          disabled: true
  exclusions:
    rules:
      - path: _test\.go
        linters: [dupl, gocognit, unparam]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [bot/]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
